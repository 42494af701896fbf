import json
import subprocess
import sys
import zipfile
from importlib import import_module

import pytest
from sklearn.linear_model import LinearRegression

from stagebook.deploy.archive import ABOUT
from stagebook.deploy.model import load_model
from stagebook.errors import InputError
from stagebook.storage.objects import types_in


@pytest.fixture
def file(classifier, tmp_path):
    classifier.save(tmp_path / "m.skops")
    return tmp_path / "m.skops"


def members(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(file, changes, packing=zipfile.ZIP_DEFLATED):
    contents = members(file) | changes
    with zipfile.ZipFile(file, "w", packing) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


def refusal(file, **options):
    with pytest.raises(InputError) as caught:
        load_model(file, **options)
    assert "m.skops" in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda _: b"a,b\n1,2\n", lambda whole: whole[: len(whole) // 2]])
def test_a_file_that_is_no_whole_model_is_refused_by_name(file, damage):
    file.write_bytes(damage(file.read_bytes()))
    assert "is damaged, or is not a Stagebook model" in refusal(file)


def test_a_changed_byte_in_any_member_is_noticed(file):
    rewrite(file, {}, zipfile.ZIP_STORED)  # once in 200 times, a changed deflated byte unpacks to the same content
    load_model(file)
    whole = file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        places = [one.header_offset + 30 + len(one.filename) + one.compress_size // 2 for one in archive.infolist()]
    for place in places:
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        assert "damaged" in refusal(file)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"format": 3}, "has format 3, from a later Stagebook"),
        ({"features": ["nowhere"]}, "damaged"),
    ],
)
def test_a_later_format_or_an_account_that_does_not_fit_is_refused(file, change, named):
    about = json.loads(members(file)[ABOUT])
    rewrite(file, {ABOUT: json.dumps(about | change)})
    assert named in refusal(file)


def test_a_small_file_that_unpacks_to_a_huge_one_is_not_opened(file):
    rewrite(file, {"schema.json": b" " * 60_000_000})
    assert "would unpack to 60 MB" in refusal(file)


def test_a_users_own_class_is_loaded_only_when_it_is_trusted(build, customers, tmp_path, monkeypatch):
    source = "from sklearn.linear_model import LinearRegression\nclass Mine(LinearRegression): ...\n"
    (tmp_path / "own_models.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    table = customers(60)[["income", "spend"]]
    build(table, "spend", import_module("own_models").Mine()).save(tmp_path / "m.skops")
    assert "--trust own_models.Mine" in refusal(tmp_path / "m.skops")
    expected = build(table, "spend", LinearRegression()).predict(table)
    assert load_model(tmp_path / "m.skops", trust=["own_models.Mine"]).predict(table).tolist() == expected.tolist()


def test_the_account_is_read_without_pandas_or_scikit_learn(file):
    code = (
        "import sys, pathlib; from stagebook.deploy.archive import read_about;"
        "print(read_about(pathlib.Path(sys.argv[1]))['format'], {'pandas', 'sklearn', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, file], text=True).strip() == "2 set()"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (b'"LogisticRegression"', b'"Retired"', "which the libraries here lack"),
        (b'"NdArrayNode"', b'"LaterNode"', "cannot be loaded here"),
    ],
)
def test_a_file_that_other_libraries_cannot_build_names_their_versions(file, old, new, said):
    about = json.loads(members(file)[ABOUT])
    about["versions"]["scikit-learn"] = "1.2.0"
    rewrite(file, {ABOUT: json.dumps(about), "schema.json": members(file)["schema.json"].replace(old, new)})
    message = refusal(file, trust=types_in(file))
    assert said in message and "Install scikit-learn==1.2.0" in message
