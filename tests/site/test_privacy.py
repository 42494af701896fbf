import re

import pytest

from stagebook.errors import InputError
from stagebook.secrecy import hide_paths, mask


def test_a_users_cell_publishes_no_rows_ids_paths_or_secrets_unless_asked(tiny):
    lines = (f"p{n}@private.example,{n}.25,{n % 3},{n % 2}" for n in range(40))
    tiny.write("table.csv", "\n".join(["email,x,z,y", *lines]))
    tiny.stage(
        "01_read",
        "table = study.read_table()\ntrain = table.frame\nstudy.write('train', train)",
        "study.record(columns={name: {'kind': kind} for name, kind in table.kinds.items()})",
        "train[['x', 'y']].head(20)",
        "print(train.reset_index(drop=True)[['x', 'z', 'y']])",
        "train[['x', 'z', 'y']].iloc[17]",
        "train[['x', 'z', 'y']].head(20).to_dict('records')",
        "train.email.value_counts()",
        "print('mean', train.x.mean(), study.root)",
        "import warnings; warnings.warn('noise')",
        "train.groupby('y').x.max()",
    )
    tiny.stage("02_show")
    tiny.describe(custom={"api_token": "s3cr3t-t0ken", "folder": "/mnt/share/team/files"})
    tiny.report()
    published = b"".join(tiny.contents("reports").values()).decode()
    for private in ("@private.example", "17.25", str(tiny.root), "UserWarning", "s3cr3t", "/mnt/share"):
        assert private not in published
    assert "mean 19.75" in published and "39.25" in published
    assert len(re.findall("kept out of the report", published)) == 5

    tiny.describe(report={"show_rows": True})
    tiny.report()
    assert "p3@private.example" in tiny.read("reports/s/01_read.html")


def test_a_leak_that_cannot_be_rewritten_leaves_the_last_report(tiny):
    tiny.write("table.csv", "agent,y\n" + "".join(f"{name},{n}\n" for n, name in enumerate(["孙立新", "周小梅"] * 9)))
    tiny.describe(objective="孙立新卖得如何?", columns={"private": ["agent"]})
    tiny.stage("01_read", "table = study.read_table()", "print('孙立新')\nstudy.record(best='孙立新')")
    (tiny.root / "notebooks/02_show.ipynb").unlink()
    tiny.report()
    published = tiny.contents("reports")
    assert "孙立新".encode() not in b"".join(published.values())
    summary = tiny.json("reports/s/summary.json")
    assert summary["objective"] == f"{summary['best']}卖得如何?" and summary["best"] in ("agent 1", "agent 2")

    tiny.stage("02_show", "from IPython.display import HTML", "HTML('<b>Best</b><!-- 孙立新 -->')")
    with pytest.raises(InputError, match=r"02_show\.html .*隐私列“agent”的值"):
        tiny.report()
    assert tiny.contents("reports") == published


def test_a_password_is_masked_but_a_column_of_the_same_name_is_not():
    assert mask("x://me:p4ss-w0rd@h and p4ss-w0rd", ["p4ss-w0rd"]) == "x://me:***@h and ***"
    assert mask("x://me:sales@h has “sales”", ["sales"]) == "x://me:***@h has “sales”"


def test_only_whole_paths_are_hidden(tmp_path):
    assert hide_paths(f"at {tmp_path}/a.csv, not x{tmp_path}", tmp_path) == f"at ./a.csv, not x{tmp_path}"
