import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.synthesis.closeness import measure_closeness
from stagebook.synthesis.synthesizer import Synthesizer
from stagebook.table import kinds_of, read_table


def orders(rows=300):
    rng = np.random.default_rng(0)
    ordered = pd.Series(rng.choice(pd.bdate_range("2022", "2024"), rows))
    ordered += pd.to_timedelta(rng.integers(9 * 3600, 17 * 3600, rows), "s")
    quantity, price = rng.integers(1, 9, rows), rng.lognormal(3, 1, rows).round(2)
    shipped = ordered.dt.normalize() + pd.to_timedelta(rng.integers(1, 5, rows), "D")
    tip = np.where(rng.random(rows) < 0.6, 0, rng.integers(1, 200, rows) * 0.25)
    table = {
        "ordered": ordered,
        "shipped": shipped.mask(quantity == 1),
        "quarter": rng.choice(pd.date_range("2000", periods=90, freq="QE"), rows),
        "quantity": quantity.astype("int8"),
        "price": price,
        "net": (quantity * price).round(2),
        "tip": tip,
        "total": (quantity * price + tip).round(2),
        "weight": np.append(rng.normal(5, 1, rows - 1), 900).round(1).astype("float32"),
        "city": [*rng.choice(["Rome", "Oslo"], rows - 6), *"abcdef"],
        "gift": rng.random(rows) < 0.3,
    }
    return pd.DataFrame(table)


@pytest.fixture(scope="module")
def shop():
    real = orders()
    model = Synthesizer(private=[]).fit(real)
    return real, model, model.sample(1500)


def test_dtypes_precision_and_spikes_stay(shop):
    real, _, made = shop
    assert made.dtypes.equals(real.dtypes) and made.index.equals(pd.RangeIndex(1500))
    assert made.price.equals(made.price.round(2)) and (made.price > 0).all() and (made.tip % 0.25 == 0).all()
    assert (made.tip == 0).mean() == pytest.approx((real.tip == 0).mean(), abs=0.05)


def test_dates_keep_their_order_habits_and_gaps(shop):
    _, model, made = shop
    assert made.shipped.isna().equals(made.quantity == 1)
    assert (made.shipped - made.ordered.dt.normalize()).dt.days.dropna().between(1, 4).all()
    assert made.ordered.dt.day_of_week.max() == 4 and made.ordered.dt.hour.between(9, 16).all()
    assert made.quarter.dt.is_quarter_end.all()
    assert "Kept in order with “ordered”" in model.treatments_.treatment["shipped"]


def test_products_and_sums_hold(shop):
    _, _, made = shop
    assert np.allclose(made.net, made.quantity * made.price) and np.allclose(made.total, made.net + made.tip)


def test_no_extreme_or_rare_label_is_given_away(shop):
    real, _, made = shop
    assert made.weight.max() < 10 and set(made.city) == {"Rome", "Oslo", "(other)"}
    for name in ("price", "ordered"):
        assert real[name].min() < made[name].min() and made[name].max() < real[name].max()


def test_the_seed_decides_the_rows_and_chunks_are_those_rows(shop):
    real, model, made = shop
    assert pd.concat(model.sample_chunks(1500)).equals(made)
    first, again, other = (Synthesizer(random_state=seed).fit(real[["price", "tip"]]).sample(50) for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)


def test_a_smooth_relation_among_many_numbers_survives():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.normal(size=(400, 10))).add_prefix("x")
    real["y"] = real.sum(axis=1) + rng.normal(size=400)
    made = Synthesizer(target="y").fit(real).sample(2000)
    slopes = np.linalg.lstsq(made.drop(columns="y"), made.y)[0]
    assert slopes == pytest.approx(1, abs=0.25)
    assert (made.y - made.drop(columns="y").sum(axis=1)).std() == pytest.approx(1, abs=0.4)


def people(names):
    rng = np.random.default_rng(0)
    agent, salary = rng.integers(0, 3, 120), rng.integers(1000, 9000, 120)
    table = {
        "email": [f"person{number}@example.com" for number in range(120)],
        "手机": [f"1380013{number:04}" for number in range(120)],
        "note": [f"she called about the bill number {number}" if number % 4 else None for number in range(120)],
        "备注": [f"客户第{number}次来电询问账单的问题" for number in range(120)],
        "经纪人": np.array(names)[agent],
        "salary": salary,
        "dob": pd.Timestamp("1950") + pd.to_timedelta(rng.integers(0, 9000, 120), "D"),
        "sales": (10 * agent + salary / 2000 + rng.normal(size=120)).round(2),
    }
    return pd.DataFrame(table)


def test_private_values_are_made_up_and_keep_their_kind_and_role(tmp_path):
    people(["孙立新", "王建国", "李秀英"]).to_csv(tmp_path / "real.csv", index=False)
    real = read_table(tmp_path / "real.csv")
    private = list(real.frame.columns[:-1])
    model = Synthesizer(kinds=real.kinds, private=private).fit(real.frame)
    made = model.sample(300)
    for name in private:
        assert not set(made[name].dropna()) & set(real.frame[name].dropna())
    assert made.email.is_unique and made.email.str.endswith("@example.com").all()
    assert made["手机"].str.startswith("+999").all() and made.note.isna().mean() == pytest.approx(0.25, abs=0.1)
    assert made["经纪人"].str.fullmatch(r"[\u4e00-\u9fff]{3}").all() and not made["备注"].str.isascii().any()
    means = made.groupby("经纪人").sales.mean()
    assert means[model.labels_["经纪人"]["李秀英"]] - means[model.labels_["经纪人"]["孙立新"]] == pytest.approx(
        20, abs=2
    )
    assert set(model.disguise(real.frame)["经纪人"]) == set(means.index)
    made.to_csv(tmp_path / "made.csv", index=False)
    assert read_table(tmp_path / "made.csv").kinds == real.kinds


def test_other_private_values_give_the_same_table():
    one = people(["孙立新", "王建国", "李秀英"])[["经纪人", "salary", "sales"]]
    other = people(["赵大海", "刘小明", "陈美玲"])[list(one)].assign(salary=one.salary + 7)
    first, second = (Synthesizer(private=["经纪人", "salary"]).fit(table).sample(40) for table in (one, other))
    assert first.equals(second)


def survey(rows, seed):
    rng = np.random.default_rng(seed)
    answers = pd.DataFrame({name: rng.choice(list("abcd"), rows) for name in ("age", "region", "faith", "job")})
    grade = rng.integers(1, 6, rows)
    return answers.assign(grade=grade, happy=np.where(rng.random(rows) < 0.15 * grade, "yes", "no"))


def test_a_table_of_few_combinations_has_no_holes_where_real_rows_are():
    real = survey(500, 0)
    made = Synthesizer(private=[], target="happy").fit(real[:400], avoid=real[400:]).sample(20_000)
    present = set(made.itertuples(index=False))
    found = [np.mean([row in present for row in rows.itertuples(index=False)]) for rows in (real, survey(500, 1))]
    assert found[0] == pytest.approx(found[1], abs=0.05) and found[0] > 0.9
    shares = [rows.happy.eq("yes").groupby(rows.grade > 3).mean().to_numpy() for rows in (made, real[:400])]
    assert shares[0] == pytest.approx(shares[1], abs=0.05)
    assert measure_closeness(made[:500], real[:400], real[400:], kinds_of(real)).verdict != "copies"


def test_a_specific_row_is_never_copied_even_by_a_model_that_memorises():
    real = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 1)) + np.arange(8)).add_prefix("x").round(4)
    real = real.assign(code=np.arange(60) % 12, size=np.random.default_rng(1).lognormal(9, 1, 60).round())
    model = Synthesizer(private=[], min_samples_leaf=1).fit(pd.concat([real, real[:10]], ignore_index=True))
    assert model.copies(real).all() and not model.copies(model.sample(300)).any()


def test_a_dense_number_keeps_its_tails_and_a_full_grid_its_cells():
    real = pd.DataFrame({"size": np.random.default_rng(0).normal(0, 0.3, 600).round(2)})
    assert Synthesizer().fit(real).sample(3000)["size"].std() == pytest.approx(0.3, abs=0.03)
    grid = pd.MultiIndex.from_product([list("abcde"), list("vwxyz")], names=["a", "b"]).to_frame(index=False)
    assert len(Synthesizer(private=[]).fit(grid).sample(500).drop_duplicates()) == 25


def test_durations_sums_with_gaps_and_labels_that_never_meet_hold():
    rng, rows = np.random.default_rng(0), 300
    came = pd.Timestamp("2020") + pd.to_timedelta(pd.Series(rng.integers(0, 20_000, rows)), "h")
    left = came + pd.to_timedelta(rng.integers(5, 200, rows), "h")
    born = pd.Timestamp("1940") + pd.to_timedelta(pd.Series(rng.integers(0, 20_000, rows)), "D")
    drugs, beds, sex = *rng.lognormal(5, 1, (2, rows)).round(2), rng.choice(["f", "m"], rows)

    def derived(came, left, born):
        before_birthday = came.dt.strftime("%m%d") < born.dt.strftime("%m%d")
        days = (left.dt.normalize() - came.dt.normalize()).dt.days + 1
        return pd.DataFrame({"days": days, "age": came.dt.year - born.dt.year - before_birthday})

    real = derived(came, left, born).assign(came=came, left=left.mask(rng.random(rows) < 0.1), born=born, sex=sex)
    real = real.assign(drugs=np.where(rng.random(rows) < 0.1, np.nan, drugs), beds=beds, bill=(drugs + beds).round(2))
    real["illness"] = np.where(rng.random(rows) < 0.25, np.char.add(sex, " only"), rng.choice(list("abcd"), rows))
    made = Synthesizer(private=[]).fit(real).sample(1000)
    whole = made.dropna()
    assert made[["days", "bill"]].notna().all(axis=None) and len(whole) > 700
    assert (derived(whole.came, whole.left, whole.born) == whole[["days", "age"]]).all(axis=None)
    assert np.allclose(whole.bill, whole.drugs + whole.beds)
    assert set((made.sex + made.illness)[made.illness.str.endswith("only")]) == {"ff only", "mm only"}


def test_entities_keep_their_constants_levels_and_steps():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(100), rng.integers(2, 8, 100))
    joined = (pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 700, 100), "D"))[who]
    week = pd.Series(who).groupby(who).cumcount().to_numpy() + 1
    table = {
        "patient": [f"P{number:04}" for number in who],
        "age": rng.integers(20, 80, 100)[who],
        "joined": joined,
        "visit": joined + pd.to_timedelta(7 * week, "D"),
        "pressure": (rng.normal(120, 15, 100)[who] + rng.normal(0, 4, len(who))).round(),
        "ward": np.where(who == 0, "isolation", "general"),
    }
    real = pd.DataFrame(table)
    made = Synthesizer(group="patient", time="visit").fit(real.sample(frac=1, random_state=0)).sample(1000)
    patients = made.groupby("patient")
    assert len(made) == 1000 and not set(made.patient) & set(real.patient) and set(made.ward) == {"general"}
    assert patients.size().mean() == pytest.approx(len(who) / 100, abs=0.5)
    assert (patients[["age", "joined"]].nunique() == 1).all(axis=None) and (made.visit > made.joined).all()
    assert (patients.visit.diff().dropna().dt.days == 7).mean() > 0.95
    assert patients.pressure.std().mean() < 6 and patients.pressure.mean().std() > 10


def test_episodes_keep_their_dynamics():
    rng, rows = np.random.default_rng(0), []
    for machine in range(150):
        wear = 0
        for step in range(6):
            service = rng.random() < 0.3
            rows.append((machine, step, wear, "service" if service else "run", round(rng.normal(5 - wear), 3)))
            wear = 0 if service else min(wear + 1, 3)
    real = pd.DataFrame(rows, columns=["machine", "step", "wear", "did", "earned"])
    made = Synthesizer(group="machine", time="step").fit(real).sample(600)
    assert made.step.tolist() == list(range(6)) * 100 and made.drop(columns="machine").merge(real).empty
    expected = (made.wear + 1).clip(upper=3).mask(made.did == "service", 0)
    assert (made.wear.shift(-1) == expected)[made.step < 5].mean() > 0.98


def test_entities_end_as_the_real_ones_do_or_last_until_the_log_ends():
    rng, months, rows = np.random.default_rng(0), pd.date_range("2024", periods=12, freq="MS"), []
    for customer in range(300):
        for month in months[rng.integers(0, 8) :]:
            is_happy = rng.random() < 0.7
            leaves = rng.random() < (0.03 if is_happy else 0.3)
            rows.append((customer, month, is_happy, 0 if leaves else round(rng.normal(80, 9), 1)))
            if leaves:
                break
    real = pd.DataFrame(rows, columns=["customer", "month", "happy", "paid"])
    made = Synthesizer(group="customer", time="month").fit(real).sample(4000)

    def endings(table):
        is_last, is_over = ~table.duplicated("customer", keep="last"), table.month == months[-1]
        churn = (table.paid == 0).groupby(table.happy).mean()
        return [is_over[is_last].mean(), is_last[table.paid == 0].mean(), *churn]

    assert endings(made) == pytest.approx(endings(real), abs=0.06)


def test_named_series_keep_their_calendar_and_their_levels():
    rng, days = np.random.default_rng(0), pd.bdate_range("2024-01-01", periods=40)
    real = pd.concat(
        pd.DataFrame({"shop": shop, "day": days, "sales": rng.normal(level, level / 20, 40).round(1)})
        for shop, level in {"north": 100, "south": 1000}.items()
    )
    made = Synthesizer(group="shop", time="day").fit(real).sample(100)
    assert made.day.tolist() == pd.bdate_range("2024-01-01", periods=50).tolist() * 2
    assert made.sales.lt(200).equals(made.shop == "north") and made.merge(real).empty


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        ({}, 19, "20 rows or more, but this has 19"),
        ({"target": "prize"}, 30, 'Did you mean "price"'),
        ({"min_samples_leaf": 0}, 30, "min_samples_leaf is 0, but must be a whole number of at least 1"),
    ],
)
def test_bad_input_is_refused(settings, rows, message):
    with pytest.raises(InputError, match=message):
        Synthesizer(**settings).fit(orders().head(rows))
