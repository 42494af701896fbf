import pytest
from sklearn.cluster import KMeans

from stagebook.anomaly.settings import ANOMALY_METHODS, Anomaly
from stagebook.clustering.settings import CLUSTERING_METHODS, Clustering
from stagebook.errors import InputError
from stagebook.stages.unsupervised import entrants
from unlabelled import notebook_candidates


@pytest.mark.parametrize(
    ("task", "section", "methods"),
    [("clustering", Clustering, CLUSTERING_METHODS), ("anomaly", Anomaly, ANOMALY_METHODS)],
)
def test_every_documented_method_names_its_own_candidate(task, section, methods):
    candidates = notebook_candidates(task)
    picked = [
        list(entrants(candidates, section(method=name).method, methods, "")[0])
        for name in methods
        if name != "combination"
    ]
    assert picked == [[label] for label in candidates]


def test_a_method_that_the_notebook_has_lost_is_refused():
    with pytest.raises(InputError, match="method is ward, but the notebook's candidates are “k-means”"):
        entrants({"k-means": KMeans()}, "ward", CLUSTERING_METHODS, "clustering.method")


@pytest.mark.parametrize(("section", "methods"), [(Clustering, CLUSTERING_METHODS), (Anomaly, ANOMALY_METHODS)])
def test_the_schema_offers_exactly_the_table_of_methods(section, methods):
    setting = section.model_json_schema()["properties"]["method"]
    assert setting.get("anyOf", [setting])[0]["enum"] == list(methods)
