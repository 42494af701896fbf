import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler

from stagebook.clustering.choice import choose_clusters
from stagebook.clustering.search import try_options
from stagebook.clustering.settings import Clustering
from stagebook.errors import InputError
from stagebook.estimators.clusterers.clusterer import Clusterer
from stagebook.estimators.clusterers.space import Space
from stagebook.estimators.clusterers.spectral import Spectral
from stagebook.params.modeling import EFFORTS
from unlabelled import blobs, frame, notebook_candidates, preparation_for

K_MEANS = {"k-means": KMeans(n_init=2)}
RNG = np.random.default_rng(1)
CLOUDS = {
    "round": frame(RNG.normal(size=(200, 4))),
    "stretched": frame(RNG.normal(size=(200, 3)) + 3 * RNG.normal(size=(200, 1))),
    "flat": frame(RNG.random((200, 2))),
    "skewed": frame(np.exp(RNG.normal(size=(200, 2)) + RNG.normal(size=(200, 1)))),
    "ratings": frame(RNG.integers(5, size=(200, 2))),
    "with a category": frame(RNG.normal(size=(200, 2))).assign(kind=RNG.choice(["a", "b"], 200)),
}


def chosen(rows, candidates=None, jobs=1, **given):
    settings, space = Clustering(max_clusters=4, **given), Space(preparation_for(rows)).fit(rows)
    entrants = candidates or notebook_candidates("clustering")
    return choose_clusters(try_options(entrants, space, rows, settings, EFFORTS["quick"], jobs=jobs), settings.clusters)


def codes(choice):
    return [finding.code for check in choice.checks for finding in check.findings]


def test_round_groups_go_to_the_plainest_method_with_all_curves_shown():
    rows, groups = blobs()
    choice = chosen(rows)
    assert choice.to_dict() == {"name": "k-means", "clusters": 3, "natural": True}
    assert adjusted_rand_score(groups, choice.chosen.labels) == 1
    assert codes(choice) == []
    assert all(f'alt="{title}' in choice._repr_html_() for title in ("Elbow", "Silhouette", "Stability"))


def test_bent_groups_are_found_by_density():
    points, moon = make_moons(300, noise=0.05, random_state=3)
    choice = chosen(frame(points))
    assert (choice.chosen.name, adjusted_rand_score(moon, choice.chosen.labels)) == ("density", 1)


def test_tight_pieces_of_bent_groups_do_not_outvote_them():
    rows = frame(make_moons(480, noise=0.05, random_state=1)[0])
    rivals = {name: one for name, one in notebook_candidates("clustering").items() if "mixture" not in name}
    assert chosen(rows, rivals).chosen.clusters == 2


def test_two_near_groups_are_told_apart_although_the_silhouette_would_merge_them():
    points, _ = make_blobs(240, centers=[[0, 0], [6, 6], [40, 40]], random_state=0)
    choice = chosen(frame(points), K_MEANS)
    assert choice.to_frame().set_index("clusters")["silhouette"].idxmax() == 2
    assert choice.chosen.clusters == 3


def test_a_category_that_goes_with_nothing_does_not_split_each_group():
    rows, groups = blobs((150, 150))
    choice = chosen(rows.assign(sex=np.random.default_rng(0).choice(["f", "m"], 300)), K_MEANS)
    assert adjusted_rand_score(groups, choice.chosen.labels) == 1


def test_groups_among_categories_alone_are_found():
    rng, group = np.random.default_rng(0), np.arange(240) % 3
    rows = pd.DataFrame({name: np.where(rng.random(240) < 0.8, group, rng.integers(3, size=240)) for name in "abcde"})
    choice = chosen(rows.astype("str"), K_MEANS)
    assert choice.chosen.natural
    assert adjusted_rand_score(group, choice.chosen.labels) > 0.9


@pytest.mark.parametrize("shape", CLOUDS)
def test_one_cloud_is_only_ever_a_convenient_cut(shape):
    choice = chosen(CLOUDS[shape])
    assert codes(choice) == ["no_clusters"]
    assert "convenient cut" in choice.sentence()


def test_a_given_number_is_delivered_and_questioned_if_it_splits_a_group():
    choice = chosen(blobs((90, 90))[0], K_MEANS, clusters=7)
    assert (choice.chosen.clusters, codes(choice)) == (7, ["forced_clusters"])


def test_a_later_method_is_fitted_on_the_clouds_only_where_it_may_be_chosen():
    rivals = K_MEANS | {"Ward": AgglomerativeClustering()}

    def own_clouds(rows, **given):
        scatters = chosen(rows, rivals, **given).to_frame().groupby("clusters")["cloud_scatter"].nunique()
        return set(scatters.index[scatters == 2])

    assert own_clouds(CLOUDS["round"], clusters=4) == {4}
    assert 3 in own_clouds(blobs()[0])


def test_a_remembered_tree_gives_the_clusters_of_a_new_one():
    for points in np.random.default_rng(0).normal(size=(2, 60, 2)):
        for clusters, linkage in [(2, "ward"), (5, "ward"), (5, "complete")]:
            method = AgglomerativeClustering(clusters, linkage=linkage)
            sizes = sorted(map(len, Clusterer(method).fit(points).members_))
            assert sizes == sorted(np.bincount(method.fit_predict(points)))


def test_a_method_may_choose_its_own_number():
    assert chosen(blobs()[0], {"mine": HDBSCAN(15, copy=True)}).to_dict()["clusters"] == 3


def test_two_processes_give_the_figures_of_one():
    one, two = (chosen(blobs()[0], K_MEANS, jobs=jobs).to_frame() for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_more_clusters_than_rows_allow_and_a_candidate_that_cannot_cluster_are_refused():
    with pytest.raises(InputError, match="to at most 3"):
        chosen(frame(np.arange(30)[:, None] % 3), clusters=4)
    with pytest.raises(InputError, match='"odd" has no fit_predict'):
        chosen(blobs()[0], {"odd": StandardScaler()})


def test_categories_that_only_follow_the_groups_do_not_cut_them_into_cells():
    (rows, groups), rng = blobs((160, 160)), np.random.default_rng(0)
    site = np.where(groups == 0, rng.choice(["north", "east"], 320), rng.choice(["south", "west"], 320))
    assert adjusted_rand_score(groups, chosen(rows.assign(site=site), K_MEANS).chosen.labels) == 1


def test_rings_are_found_by_their_links():
    points, ring = make_circles(300, noise=0.04, factor=0.4, random_state=0)
    assert adjusted_rand_score(ring, chosen(frame(points), {"links": Spectral()}).chosen.labels) == 1


def test_a_given_number_compares_the_methods_at_that_number():
    rivals = K_MEANS | {"links": Spectral()}
    leading = chosen(blobs()[0], rivals, clusters=2).evidence()[0]
    assert (leading.count(">2<"), leading.count(">3<")) == (2, 0)


def test_tighter_segments_with_no_valley_are_said_to_lack_the_valley():
    rows = frame(np.random.default_rng(0).normal(size=(300, 4)))
    choice = chosen(rows.assign(member=np.where(rows["x0"] + rows["x1"] / 2 > 0, "yes", "no")), K_MEANS)
    assert choice.chosen.gain > 0.03 and choice.for_evaluation()["deciding"] == "valley"
    assert "do not thin out" in choice.checks[0].findings[0].message
