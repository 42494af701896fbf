import pytest
from hypothesis import given, settings, strategies as st

from scratch import REPOSITORY
from stagebook.cli.references import generated_files
from stagebook.errors import InputError
from stagebook.params import document
from stagebook.params.loading import load_params, parse_setting
from stagebook.params.schema import Params, check_study_name, study_name_from

BASE = "data: t.csv\ntarget: y\n"


@pytest.fixture
def load(tmp_path):
    def load(text, *settings, encoding="utf-8"):
        (tmp_path / "churn.yaml").write_text(text, encoding=encoding)
        return load_params(tmp_path / "churn.yaml", [parse_setting(setting) for setting in settings])

    return load


@pytest.mark.parametrize("label", ["no", "yes", "on", "010", "1.10", "12:30", "2024-01-02", "True", "否"])
def test_a_label_stays_as_it_was_typed(load, label):
    assert load(f"{BASE}evaluation:\n  positive: {label}").evaluation.positive == label


def test_numbers_are_numbers_where_one_is_meant(load):
    params = load(BASE + "modeling: {tolerance: 1e-3}\ncustom: {a: 1e-3, b: '7', c: 010, d: [true, 2], e: NO}")
    assert params.modeling.tolerance == 0.001
    assert params.custom == {"a": 0.001, "b": "7", "c": "010", "d": [True, 2], "e": "NO"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_file_reads_the_same_however_an_editor_saved_it(load, encoding):
    params = load("data: 客户.csv\r\ntarget: 是否流失\r\ntask: Classification\r\ncleaning:\r\n", encoding=encoding)
    assert (params.name, params.target, params.task) == ("churn", "是否流失", "classification")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (BASE + "modelling: {}", '"modelling" is not a setting. Did you mean "modeling"?'),
        (BASE + "split: {test_size: 30}", "split.test_size: 30 is not a share from 0 to 1. Write 30% as 0.3."),
        ("data: a.csv\ntask: clustering\ncolumns: {weight: w}", "every row counts alike in clustering"),
        (BASE + "seed: many", 'seed is "many": it should be a plain integer.'),
        (BASE + "modeling: quick", 'modeling is "quick": it should hold settings of its own'),
        (BASE + "target: z", 'line 3: "target" is set twice.'),
        (BASE + "objective: Who: and why?", "line 3: this is not valid YAML"),
        (BASE + "name: ../elsewhere", "cannot name a study"),
        ("data: t.csv\nmodeling: {effort: quick}", "target is not set."),
        ("target: y", "data is not set"),
        ("", "holds no settings"),
        (BASE + "custom: {a: " + "[" * 5000 + "]" * 5000 + "}", "levels deep"),
        (BASE + "custom: &a {b: *a}", "levels deep"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named(load, text, named):
    with pytest.raises(InputError) as caught:
        load(text)
    assert named in str(caught.value)
    assert str(caught.value).startswith("churn.yaml")


def test_a_syntax_error_does_not_quote_the_password_on_its_line(load):
    with pytest.raises(InputError) as caught:
        load("target: y\ndata: {sql: postgresql://me:hunter22@host/db, query: [}")
    assert "hunter22" not in str(caught.value)


def test_set_overrides_the_file(load):
    params = load(BASE, "modeling.effort=quick", "columns.id=[a, b]", "data.sheet=2024", "objective=Order #1: why?")
    assert (params.modeling.effort, params.columns.id, params.objective) == ("quick", ["a", "b"], "Order #1: why?")
    assert (params.data.path, params.data.sheet) == ("t.csv", "2024")


@given(st.text(max_size=80))
@settings(derandomize=True, deadline=None)
def test_any_file_name_gives_a_safe_study_name(stem):
    name = check_study_name(study_name_from(stem))
    assert not set(name) & set("./\\:")


@given(st.dictionaries(st.text(min_size=1, max_size=5), st.integers(-9999, 9999) | st.booleans() | st.text(max_size=6)))
@settings(derandomize=True, deadline=None)
def test_written_parameters_read_back_the_same(custom):
    params = Params(name="s", data="t.csv", target="1e3", custom=custom | {"text": "1e3", "small": 1e-7})
    assert Params.model_validate(document.parse(document.dump(params.chosen()), "")).stored() == params.stored()


def test_the_generated_files_are_current():
    for name, text in generated_files().items():
        assert (REPOSITORY / name).read_text(encoding="utf-8") == text, "Run `invoke docs`."
