import numpy as np
import pandas as pd
import pytest

from stagebook.clustering.profiles import profile_clusters
from stagebook.language import speaking
from unlabelled import frame


def test_names_rules_and_profiles_say_what_differs_in_original_units():
    rng, group = np.random.default_rng(0), np.repeat([1, 2, 3], [50, 40, 30])
    rows = pd.DataFrame(
        {"noise": rng.random(120), "收入": np.where(group == 2, 9000, 3000) + rng.integers(50, size=120)}
    )
    portraits = profile_clusters(rows.assign(city=np.where(group == 3, "<b>上海", "Oslo")), pd.Series(group))
    assert portraits.names[1].startswith("high 收入")
    assert portraits.names[2].startswith("city is “<b>上海”")
    assert portraits.to_frame()[["coverage", "precision"]].eq(1).all(axis=None)
    assert (
        portraits.profile().set_index("Median or share").loc["收入", "Cluster 2"]
        == f"{rows['收入'][50:90].median():.0f}"
    )
    assert "<b>" not in portraits._repr_html_()
    assert "<strong>high 收入" in portraits._repr_html_()


@pytest.mark.parametrize("seed", range(3))
def test_a_rule_as_written_scores_what_the_page_claims(seed):
    values = np.random.default_rng(seed).normal(size=(300, 3))
    clusters, rows = values.argmax(axis=1) + 1, frame(values * [1, 0.001, 500] + [0, 31, 0]).mask(values > 2.5)
    for cluster, rule in enumerate(profile_clusters(rows, pd.Series(clusters)).rules, 1):
        met = rows.eval(rule.text.replace("≤", "<=")).to_numpy()
        assert (rule.coverage, rule.precision) == pytest.approx(
            (met[clusters == cluster].mean(), (clusters[met] == cluster).mean())
        )


def test_one_columns_many_levels_leave_room_for_the_other_columns():
    rows = frame(np.random.default_rng(0).random((200, 1))).assign(shop=(np.arange(200) // 10).astype(str))
    assert profile_clusters(rows, pd.Series(np.arange(200) // 20 + 1)).profile().iloc[3, 0] == "x0"


def test_clusters_along_one_column_get_different_names():
    names = profile_clusters(frame(np.arange(100)[:, None]), pd.Series(np.arange(100) // 20 + 1)).names
    assert len(set(names)) == 5
    assert names[2].startswith("middling x0")


def test_only_shared_words_of_a_text_show_and_a_tiny_cluster_has_no_profile():
    notes = [f"{'refund' if row < 20 else 'thanks'} secret{row}" for row in range(41)]
    rows = pd.DataFrame({"note": notes, "amount": [*range(40), 987654]})
    portraits = profile_clusters(rows, pd.Series([1] * 20 + [2] * 20 + [3]), ["note"])
    assert "note mentions “refund”" in portraits.names[0]
    assert "secret" not in portraits._repr_html_()
    assert "987,654" not in portraits._repr_html_()


def test_a_name_does_not_give_a_cluster_a_level_that_most_of_it_lacks():
    plan = ["gold"] * 15 + ["basic"] * 35 + ["basic"] * 50
    names = profile_clusters(pd.DataFrame({"plan": plan}), pd.Series([1] * 50 + [2] * 50)).names
    assert names == ["plan is more often “gold”", "plan is “basic”"]


def test_long_names_that_differ_in_the_middle_stay_apart_in_chinese():
    income, spending = (f"{'过去十二个月' * 5}{word}{'按人民币计算' * 5}" for word in ("收入", "支出"))
    group, noise = np.repeat([1, 2, 3], [50, 40, 30]), np.random.default_rng(0).random(120)
    rows = pd.DataFrame({income: (group == 2) * 9 + noise, spending: (group == 3) * 9 - noise})
    with speaking("zh"):
        names = profile_clusters(rows, pd.Series(group)).names
    assert "收入" in names[1].split("较大")[0] and "支出" in names[2].split("较大")[0]


def test_a_profile_counts_in_myriads_where_the_language_does():
    rows = pd.DataFrame({"金额": np.repeat([1_205_740, 30_120, 2950], 20) + np.tile([-1, 0, 0, 1], 15)})
    profiles = profile_clusters(rows, pd.Series(np.repeat([1, 2, 3], 20)))
    assert profiles.profile().iloc[0, 1:4].tolist() == ["1,205,740", "30,120", "2950"]
    with speaking("zh"):
        assert profiles.profile().iloc[0, 1:4].tolist() == ["120.6万", "3.012万", "2950"]
