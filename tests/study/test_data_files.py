import pytest

from stagebook.files import file_digest
from stagebook.params.listing import digest_of
from stagebook.params.source import Source
from stagebook.project import Project
from stagebook.study.data_files import changed_data, changed_files, data_files


@pytest.mark.parametrize("data", ["m", "m/*.csv", ["m/*"], {"tables": {"t": "m"}, "query": "from t"}])
def test_new_removed_and_changed_files_are_named_and_litter_is_not(tmp_path, data):
    project, source = Project(tmp_path), Source.of(data)

    def write(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            with (tmp_path / name).open("a") as file:
                file.write("x\n1\n")

    def changes():
        in_run = changed_files(project, before, file_digest, source, "test")
        assert in_run == changed_data(project, source, "test", digest, before, file_digest)
        return in_run

    write("m/1.csv", "m/2.csv", "test/1.csv")
    before, digest = data_files(project, source, "test"), digest_of(source, tmp_path)
    write("m/.DS_Store", "m/~$1.csv", "m/README.md")
    (tmp_path / "m/1.csv").touch()
    assert changes() == [] and digest_of(source, tmp_path) == digest
    write("m/3.csv", "test/2.csv", "m/1.csv")
    (tmp_path / "m/2.csv").unlink()
    assert changes() == ["m/3.csv and test/2.csv are new", "m/2.csv was removed", "m/1.csv changed"]


def test_a_path_from_the_environment_is_not_stored(tmp_path, monkeypatch):
    (tmp_path / "1.csv").write_text("x\n1\n")
    monkeypatch.setenv("SHARE", str(tmp_path))
    assert data_files(Project(tmp_path), Source.of(["${SHARE}/*.csv"]), None) == {}
