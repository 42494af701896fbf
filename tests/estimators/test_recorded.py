import numpy as np

from stagebook.clean import Mender, Outliers
from stagebook.estimators.recorded import AsRecorded
from stagebook.features import Formulas
from unlabelled import parcels, preparation_for


def test_nothing_is_clipped_blanked_or_filled_but_sentinels_become_gaps():
    rows = parcels(60)
    rows.loc[[1, 2, 3], "weight"] = [9000, -999, np.nan]
    mend = Mender(["-999"], {"weight": {"max": 100}})
    preparation = preparation_for(rows, mend=mend, outliers=Outliers(action="clip"))
    recorded = AsRecorded(preparation).fit_transform(rows)
    assert list(recorded) == list(rows)
    np.testing.assert_array_equal(recorded["weight"], rows["weight"].replace(-999, np.nan))


def test_a_constructed_column_is_kept_unless_it_rests_on_a_gap():
    rows = parcels(60)
    rows.loc[1, "weight"] = np.nan
    recorded = AsRecorded(preparation_for(rows, construct=Formulas({"rate": "price / weight"}))).fit_transform(rows)
    np.testing.assert_allclose(recorded["rate"], rows["price"] / rows["weight"])
