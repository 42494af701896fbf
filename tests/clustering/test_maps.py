import numpy as np
import pandas as pd

from stagebook.clustering.maps import map_clusters
from stagebook.display.figures import panel


def test_distances_to_the_centres_are_those_worked_out_by_hand():
    layout = map_clusters(np.array([[0.0], [1], [5], [10], [14]]), pd.Series([1, 1, 1, 2, 2]))
    np.testing.assert_allclose(layout.to_frame(), [[3, 2, 10, 3], [2, 2, 10, 2]])
    assert [label.get_text() for label in layout.plot(panel("map")).texts] == ["1", "2"]
