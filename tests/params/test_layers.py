import json
import random

import pytest

from stagebook.errors import InputError
from stagebook.params import document
from stagebook.params.layers import LONGEST_CHAIN, files_behind, study_files
from stagebook.params.loading import load_params, load_reading, parse_setting
from stagebook.project import Project

STUDY = "data: t.csv\ntarget: y\n"


@pytest.fixture
def load(tmp_path):
    """Writes each file under params/, and loads the one named `s`."""
    (tmp_path / "params").mkdir()

    def write_and_load(*settings, **files):
        for name, text in files.items():
            (tmp_path / "params" / f"{name}.yaml").write_text(text, encoding="utf-8")
        return load_params(tmp_path / "params/s.yaml", list(map(parse_setting, settings)), shown_as="params/s.yaml")

    return write_and_load


def test_mappings_merge_lists_replace_null_restores_and_the_name_is_not_inherited(load):
    params = load(
        base=STUDY
        + "name: base\nseed: 4\ncolumns: {id: [a, b], ignore: c, kinds: {d: id, e: id}}\ncustom: {k: {m: 1}}",
        s="extends: params/base.yaml\nseed: null\ncolumns: {id: z, kinds: {d: null, f: text}}\ncustom: {k: {n: 2}}",
    )
    assert params.chosen() == {
        "name": "s",
        "data": {"path": "t.csv"},
        "target": "y",
        "columns": {"id": ["z"], "ignore": ["c"], "kinds": {"e": "id", "f": "text"}},
        "custom": {"k": {"m": 1, "n": 2}},
    }


def test_later_bases_win_and_a_shared_one_counts_once(load):
    params = load(
        root=STUDY + "seed: 1\nobjective: root",
        a="extends: root.yaml\nseed: 2\nobjective: a",
        b="extends: root.yaml\nobjective: b",
        s="extends: [a.yaml, params/b.yaml]",
    )
    assert (params.seed, params.objective) == (2, "b")


def test_the_command_line_comes_last_and_may_name_the_base(load):
    params = load("extends=base.yaml", "split.test_size=0.3", base=STUDY + "split: {column: part}", s="seed: 3")
    assert (params.seed, params.split.column, params.split.test_size) == (3, "part", 0.3)


@pytest.mark.parametrize(
    ("base", "own", "merged"),
    [
        ("data: {path: a.csv, decimal: comma}", "data: b.csv", "data: {path: b.csv, decimal: comma}"),
        ("data: a.xlsx", "data: {sheet: May}", "data: {path: a.xlsx, sheet: May}"),
        ("data: {sql: 'sqlite:///a', query: q, sample: 9}", "data: b.csv", "data: {path: b.csv, sample: 9}"),
        ("data: {sql: 'sqlite:///a', query: q}", "data: {query: r}", "data: {sql: 'sqlite:///a', query: r}"),
        ("data: {sql: 'sqlite:///a', query: q}", "data: sqlite:///b", "data: {sql: 'sqlite:///b', query: q}"),
        ("data: a.csv", "data: {example: penguins}", "data: {example: penguins}"),
        ("data: [a.csv, b.csv]", "data: c.csv", "data: c.csv"),
        ("data: {path: a.csv, header: 2}", "data: [b.csv, c.csv]", "data: {stack: [b.csv, c.csv], header: 2}"),
        ("data: {tables: {a: a.csv}, query: q}", "data: c.csv", "data: c.csv"),
        (
            "data: {tables: {a: a.xlsx, b: b.csv}, query: q}",
            "data: {tables: {a: {sheet: May}, b: {url: 'https://example.org/b'}}}",
            "data: {tables: {a: {path: a.xlsx, sheet: May}, b: 'https://example.org/b'}, query: q}",
        ),
        ("validation: holdout", "validation: {size: 0.3}", "validation: {method: holdout, size: 0.3}"),
        ("validation: {folds: 3}", "validation: k_fold", "validation: {method: k_fold, folds: 3}"),
        ("split: {column: a, test_size: 0.1}", "split: {test_file: b}", "split: {test_file: b, test_size: 0.1}"),
        ("evaluation: {threshold: f1}", "evaluation: {threshold: 0.3}", "evaluation: {threshold: 0.3}"),
        ("features: {bin: [1, 2]}", "features: {bin: 4}", "features: {bin: 4}"),
        (
            "cleaning: {columns: {a: {outliers: clip, min: 0}}}",
            "cleaning: {columns: {a: {outliers: {limit: 4}}}}",
            "cleaning: {columns: {a: {min: 0, outliers: {action: clip, limit: 4}}}}",
        ),
    ],
)
def test_short_forms_merge_and_another_way_replaces_the_bases(load, base, own, merged):
    extending = load(root=STUDY, base=f"extends: root.yaml\n{base}", s=f"extends: base.yaml\n{own}")
    assert extending == load(s=json.dumps(document.parse(STUDY, "") | document.parse(merged, "")))


def test_a_chain_gives_what_its_settings_give_one_after_another(load):
    rng, keys = random.Random(0), ["seed", "validation.folds", "validation.repeats", "compute.jobs", "history.keep"]
    for _ in range(10):
        steps = [(rng.choice(keys), rng.choice(["2", "3", "4", "null"])) for _ in range(5)]
        lines = ("{}: {{{}: {}}}".format(*key.split("."), to) if "." in key else f"{key}: {to}" for key, to in steps)
        files = {f"f{at + 1}": f"extends: f{at}.yaml\n{line}" for at, line in enumerate(lines)}
        assert load(f0=STUDY, s="extends: f5.yaml", **files) == load(*map("=".join, steps), s=STUDY)


@pytest.mark.parametrize(
    ("base", "own", "message"),
    [
        ("extends: s.yaml", "", "params/base.yaml: extends goes round in a circle: params/s.yaml extends params/base"),
        ("extends: params/gone.yaml", "", 'params/base.yaml: extends names "params/gone.yaml", but there is no such'),
        ("extends: {a: b}", "", "params/base.yaml: extends should name a file"),
        ("seed: [", "", "params/base.yaml, line 1: this is not valid YAML"),
        ("seed: many", "", 'params/base.yaml, which params/s.yaml extends: seed is "many"'),
        ("sead: 1", "", 'params/base.yaml, which params/s.yaml extends: "sead" is not a setting.'),
        ("split: {size: 1}", "split: {column: a}", 'params/base.yaml, which params/s.yaml extends: split: "size" is'),
        ("split: {column: a}", "split: {size: 1}", 'params/s.yaml: split: "size" is not'),
        ("seed: 1", "seed: many", 'params/s.yaml: seed is "many"'),
        ("columns: {time: [a, b]}", "", "params/s.yaml: columns.time names several columns"),
    ],
)
def test_a_fault_names_the_file_that_holds_it(load, base, own, message):
    with pytest.raises(InputError) as caught:
        load(base=base, s=f"{STUDY}extends: base.yaml\n{own}")
    assert str(caught.value).startswith(message)


def test_a_setting_on_the_command_line_adds_to_a_short_form(load):
    params = load("validation.size=0.3", "data.decimal=comma", s="data: [a.csv, b.csv]\ntarget: y\nvalidation: holdout")
    assert (params.validation.method, params.validation.size, len(params.data.stack)) == ("holdout", 0.3, 2)


def test_a_chain_is_bounded(load):
    files = {f"f{at}": f"extends: f{at + 1}.yaml" for at in range(LONGEST_CHAIN + 1)}
    with pytest.raises(InputError, match="a chain of more than 20 files"):
        load(s="extends: f0.yaml", **files)


def test_a_base_is_a_study_only_if_it_is_whole(load, tmp_path):
    load(
        look="data: t.csv",
        part="data: t.csv",
        other="target: y",
        whole="extends: [part.yaml, other.yaml]",
        broken="a: [",
        unreadable="a: [",
        hurt="extends: unreadable.yaml",
        circle="extends: circle.yaml",
        s="extends: whole.yaml",
    )
    assert [file.stem for file in study_files(Project(tmp_path))] == ["broken", "circle", "hurt", "look", "s", "whole"]
    assert [file.stem for file in files_behind(tmp_path / "params/s.yaml")] == ["part", "other", "whole", "s"]
    assert load_reading(tmp_path / "params/s.yaml", []).data.path == "t.csv"


@pytest.mark.parametrize("typed", ["! (a > 1)", "!paid = 1", "`unit price` > 5", "'Bad' = status"])
def test_an_expression_that_yaml_would_misread_is_refused_with_the_remedy(load, typed):
    with pytest.raises(InputError, match="goes in quotes whole"):
        load(s=f"data: t.csv\ntarget_from: {typed}")


def test_an_expression_can_be_set_on_the_command_line(load):
    assert load("target_from=a >= 1 and b = 'x'", s="data: t.csv").target_from == "a >= 1 and b = 'x'"


@pytest.mark.parametrize(
    ("own", "private"),
    [
        ("columns:", ["agent", "pay"]),
        ("columns: {private: null}", ["agent", "pay"]),
        ("columns: {private: town}", ["agent", "pay", "town"]),
        ("columns: {public: [Pay]}", ["agent"]),
    ],
)
def test_what_a_base_hides_stays_hidden_until_it_is_named_as_public(load, own, private):
    base = "data: t.csv\ntarget: y\ncolumns: {private: [agent, pay]}"
    assert load(base=base, s=f"extends: params/base.yaml\n{own}").columns.private == private
