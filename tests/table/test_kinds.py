import numpy as np
import pandas as pd
import pytest

from stagebook.table import kinds_of, read_table

ROWS = 300
random = np.random.default_rng(0)


def drawn(*pools, joint=""):
    return [joint.join(random.choice(list(pool)) for pool in pools) for _ in range(ROWS)]


FIRST = [f"{start}{end}" for start in ("Al", "Be", "Ca", "Do", "El", "Fa") for end in ("na", "ric", "win", "do", "ra")]
NAMES = drawn(FIRST, FIRST, joint=" ")
SENTENCES = drawn(
    ["The parcel", "My order", "This chair"], ["came late and", "was fine but"], ["broke", "leaks", "hums"], joint=" "
)
COLUMNS = {
    "row number": ("x", np.arange(1, ROWS + 1), "id"),
    "shuffled row number": ("x", random.permutation(ROWS), "id"),
    "a saved index": ("column 1", random.choice(900, ROWS, replace=False), "id"),
    "sorted measurement": ("age", np.sort(random.choice(5000, ROWS, replace=False)), "number"),
    "distinct floats": ("x", random.normal(size=ROWS), "number"),
    "consecutive floats": ("x", np.arange(ROWS, dtype=float), "number"),
    "years": ("year", np.arange(1700, 1700 + ROWS), "number"),
    "named id": ("CustomerID", random.choice(10**6, ROWS, replace=False), "id"),
    "chinese id": ("编号", np.arange(ROWS) * 3 + 1000, "id"),
    "a name that only ends like id": ("paid", random.choice(10**6, ROWS, replace=False), "number"),
    "a few stores": ("store_id", random.integers(1, 8, ROWS), "category"),
    "postcodes": ("zip", random.integers(10001, 10040, ROWS), "category"),
    "mobile numbers": ("x", random.choice([135, 138, 150, 186], ROWS) * 10**8 + random.choice(10**8, ROWS), "id"),
    "a few mobile numbers": ("x", random.choice([13911220001, 13911220002, 18611220003], ROWS), "category"),
    "numbers with a country's code": ("x", [f"+86138{n}" for n in random.integers(10**7, 10**8, ROWS)], "id"),
    "local phone numbers": ("tel", random.choice(10**6, ROWS, replace=False) + 62 * 10**6, "id"),
    "amounts of eleven digits": ("x", random.integers(13e9, 20e9, ROWS), "number"),
    "revenue that could be dialled": ("revenue", random.integers(138e8, 139e8, ROWS), "number"),
    "nitric oxide": ("NO", random.integers(0, 90, ROWS), "number"),
    "truth": ("x", random.random(ROWS) > 0.5, "category"),
    "codes": ("x", [f"A{n}x" for n in range(ROWS)], "id"),
    "personal names": ("x", NAMES, "id"),
    "personal names, copied": ("x", NAMES[:100] * 3, "category"),
    "a few e-mail addresses": ("x", drawn("abc", ["@example.org"]), "category"),
    "sentences that repeat": ("x", SENTENCES, "text"),
    "survey answers": (
        "x",
        drawn(["I do not agree with this", "I agree with most of this", "I have no view"]),
        "category",
    ),
    "chinese sentences": (
        "x",
        drawn(["物流很快，", "包装破损，", "客服很好，"], ["质量不错", "颜色不对"], ["会再买", "要退货", "一般般"]),
        "text",
    ),
    "chinese labels": ("x", drawn(["北京", "上海", "内蒙古自治区"]), "category"),
    "chinese names": ("x", drawn("王李张刘陈杨赵黄周吴", "伟芳娜敏静丽强磊军洋", "勇艳杰娟涛明超秀霞平"), "id"),
    "dates": ("x", pd.date_range("2024-01-01", periods=ROWS, tz="Asia/Shanghai"), "date"),
}


@pytest.mark.parametrize("case", COLUMNS)
def test_a_column_has_the_same_kind_in_memory_and_in_a_file(case, tmp_path):
    name, values, kind = COLUMNS[case]
    frame = pd.DataFrame({name: values, "other": 0.5})
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert kinds_of(frame)[name] == kind
    assert read_table("t.csv", root=tmp_path).kinds[name] == kind


def test_any_dtype_has_a_kind_and_known_kinds_win():
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical([1, 2, 1]),
            "count": pd.array([4, None, 4], "Int64"),
            "boxed": pd.Series([1.5, None, 2], dtype=object),
            "lists": [[1], [1], [2]],
            "digits": ["0", "1", "0"],
            "flag": pd.array([True, None, False]),
            "empty": [None] * 3,
            7: [1.0, 2.0, 3.0],
        }
    )
    expected = ["category", "number", "number", "category", "category", "category", "category", "text"]
    assert list(kinds_of(frame, {7: "text", "absent": "id"}).values()) == expected
