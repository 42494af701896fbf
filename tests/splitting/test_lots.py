import numpy as np
import pandas as pd
import pytest

from stagebook.splitting.copies import find_copies
from stagebook.splitting.holdout import split_rows
from stagebook.splitting.metadata import row_metadata
from stagebook.table.identity import plain_text
from stagebook.table.roles import Roles


def table(size, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"id": [f"L{n}" for n in range(size)], "x": rng.normal(size=size), "y": rng.choice(["a", "b"], size)}
    return pd.DataFrame(columns)


def split(frame, ids=("id",), target="y", seed=0, each=None, **roles):
    frame = frame.reset_index(drop=True)
    kinds = {name: "id" if name in ids else "number" if frame[name].dtype.kind == "f" else "category" for name in frame}
    roles = Roles(kinds, target, list(ids), **roles)
    metadata = row_metadata(frame, roles, find_copies(frame, kinds, target).groups)
    return split_rows(frame, roles, metadata, seed=seed, each=each)


def test_the_lots_never_change():
    assert split(table(30), target=None).test.id.tolist() == ["L1", "L3", "L9", "L10", "L11", "L20", "L23"]
    assert set(split(table(300), seed=1).test.id) != set(split(table(300)).test.id)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: pd.concat([rows, table(900, 1)[600:]]),
        lambda rows: rows.sample(frac=0.6, random_state=0),
        lambda rows: rows.assign(y=rows.y.to_numpy()[::-1]),
        lambda rows: rows.assign(y=rows.x * 2, id=" " + rows.id.str.lower()),
        lambda rows: pd.concat([rows[:200].assign(id=table(1200).id[1000:].array), rows]),
        lambda rows: pd.concat([table(200, 1), rows]),
    ],
    ids=["appended", "thinned and shuffled", "relabelled", "respelled", "copied", "ids repeated"],
)
def test_a_row_keeps_its_side(change):
    sealed, after = split(table(600)).test.x, split(change(table(600)))
    assert not after.train.x.isin(sealed).any()
    assert after.test.x[after.test.x.isin(table(600).x)].isin(sealed).all()
    assert not set(after.train.id) & set(after.test.id)


def test_an_id_is_the_same_however_it_is_spelled():
    assert set(plain_text(pd.Series(["7", "007", "7.0", " ７"]))) == set(plain_text(pd.Series([7.0]))) == {"7"}
    assert plain_text(pd.Series(["0", "00", "70", "7.10", "A07", None])).tolist()[:5] == ["0", "0", "70", "7.10", "a07"]


@pytest.mark.parametrize("absent", [None, "unknown"])
def test_rows_with_no_id_are_drawn_by_their_values(absent):
    rows = table(900).assign(id=lambda rows: rows.id.mask(rows.index % 2 == 0, absent))
    before, after = split(rows[:600]), split(rows[::-1])
    assert before.test.x.isin(after.test.x).all()
    assert 0.15 < (~after.test.id.str.startswith("L")).sum() / 450 < 0.25
    assert "the lot of 450 rows follows from their values" in after.sentence()


def test_several_id_columns_count_together_in_any_order():
    rows = table(400).assign(id=(np.arange(400) // 20).astype(str), line=(np.arange(400) % 20).astype(str))
    test = split(rows, ["id", "line"]).test
    assert test.equals(split(rows, ["line", "id"]).test) and min(test.id.nunique(), test.line.nunique()) > 15


def test_a_group_keeps_its_side_when_it_gains_rows():
    rows = table(900).assign(shop=np.arange(900.0) % 100)
    before, after = split(rows[:500], group="shop"), split(rows[300:], group="shop")
    assert set(before.test.shop) == set(after.test.shop) and not set(after.test.shop) & set(after.train.shop)
    assert "a lot that follows from “shop”" in after.sentence()


@pytest.mark.parametrize("seed", range(8))
def test_rare_classes_and_uneven_groups_stay_testable(seed):
    made = split(table(100).assign(y=["a"] * 79 + ["b"] * 16 + ["c"] * 4 + ["only"]), seed=seed)
    sealed = made.test.y.value_counts()
    assert 8 <= sealed["a"] <= 23 and 2 <= sealed["b"] <= 4 and sealed["c"] == 1 and "only" not in sealed
    shops = np.repeat(np.arange(7.0), [110, 30, 20, 15, 10, 10, 5])
    assert 20 <= len(split(table(200).assign(shop=shops), group="shop", seed=seed).test) <= 60
    assert len(split(table(40).assign(shop=np.arange(40.0) % 2), group="shop", seed=seed).test) == 20


@pytest.mark.parametrize(("ids", "least", "most"), [((), 0.19, 0.21), (("id",), 0.1, 0.3)])
@pytest.mark.parametrize("target", ["y", "x"])
def test_each_value_gives_its_share(ids, least, most, target):
    rows = table(600).assign(region=(np.arange(600) // 30).astype(str))
    assert (split(rows, ids, target, each="region").test.region.value_counts() / 30).between(least, most).sum() == 20
