import base64

import numpy as np
import pandas as pd

from stagebook.clustering.maps import map_clusters
from stagebook.display.figures import panel


def test_distances_to_the_centres_are_those_worked_out_by_hand():
    layout = map_clusters(np.array([[0.0], [1], [5], [10], [14]]), pd.Series([1, 1, 1, 2, 2]))
    np.testing.assert_allclose(layout.to_frame(), [[3, 2, 10, 3], [2, 2, 10, 2]])
    assert [label.get_text() for label in layout.plot(panel("map")).texts] == ["1", "2"]


def test_the_front_picture_keeps_a_cluster_of_one_row_among_many():
    points = np.random.default_rng(0).normal(size=(3000, 2))
    found = map_clusters(points, pd.Series([1] * 2999 + [2])).front_picture(natural=False)
    svg = base64.b64decode(found["html"].split("base64,")[1].split('"')[0]).decode()
    assert "segments" in found["title"] and svg.count("font-weight: 700") == 2
