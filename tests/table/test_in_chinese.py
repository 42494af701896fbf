import pytest

from stagebook.errors import InputError
from stagebook.language import speaking
from stagebook.params.source import Source
from stagebook.table import read_table


def test_reading_is_told_in_chinese_and_its_keys_stay(tmp_path):
    lines = (f"{'甲乙'[at % 2]},{at}万" for at in range(1, 21))
    (tmp_path / "a.csv").write_text("\n".join(["门店,金额", *lines]), encoding="utf-8")
    english = read_table(Source(path="a.csv"), root=tmp_path)
    with speaking("zh"):
        table = read_table(Source(path="a.csv"), root=tmp_path)
        assert (
            table.sentence() == "从 a.csv（逗号分隔的 UTF-8 文本）读入了 20 行、2 列，其中有 1 个数值列和 1 个类别列。"
        )
        assert "已换算为普通数值" in table.as_text()
        assert list(table.to_frame()["kind"]) == ["category", "number"]
        with pytest.raises(InputError, match=r"找不到文件 b\.csv。"):
            read_table(Source(path="b.csv"), root=tmp_path)
    assert (table.changes, table.reading) == (english.changes, english.reading)


def test_a_full_width_comma_in_a_lone_header_is_no_separator(tmp_path):
    (tmp_path / "a.csv").write_text("收入（元，税后）\n5200\n6100\n4800\n", encoding="utf-8")
    assert read_table(Source(path="a.csv"), root=tmp_path).frame.shape == (3, 1)
