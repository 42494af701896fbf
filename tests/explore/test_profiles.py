import base64
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from stagebook import explore
from stagebook.explore import profile


def everything_in(result):
    html = result._repr_html_()
    return html + "".join(base64.b64decode(svg).decode() for svg in re.findall(r'base64,([^"]+)', html))


def test_iris_has_its_published_statistics():
    line = profile(load_iris(as_frame=True).data).to_frame().loc["sepal length (cm)"]
    known = {"count": 150, "distinct": 35, "mean": 5.843, "std": 0.828, "variance": 0.686, "skew": 0.315}
    known |= {"min": 4.3, "25%": 5.1, "median": 5.8, "75%": 6.4, "max": 7.9, "mode": 5, "gaps": 0}
    assert line[list(known)].to_dict() == pytest.approx(known, abs=1e-3)


def test_the_sentence_names_what_stands_out():
    steady = np.linspace(0, 1, 100)
    frame = pd.DataFrame({"fine": steady, "none": np.nan, "one": 0.1, "spike": np.append(steady[1:], 1e12)})
    assert repr(profile(frame)) == (
        "100 rows and 4 columns: 4 numbers. “none” is empty. “one” has one value only. “spike” has extreme values."
    )


def test_no_page_shows_a_rare_label_an_identifier_or_a_text():
    frame = pd.DataFrame(
        {
            "city": ["common"] * 30 + ["usual"] * 26 + ["secret"] * 4,
            "all rare": [f"secret{row // 2}" for row in range(60)],
            "key": [f"secret{row}" for row in range(60)],
            "note": ["a secret remark", "one more secret"] * 30,
            "size": np.where(np.arange(60) < 10, np.nan, np.arange(60)),
        }
    )
    kinds = {"city": "category", "all rare": "category", "key": "id", "note": "text"}
    shown = [look(frame, kinds) for look in (profile, explore.relate_pairs, explore.find_gaps)]
    shown += [look(frame, "city", kinds) for look in (explore.describe_target, explore.relate_to_target)]
    pages = "".join(map(everything_in, [*shown, explore.compare_rows(frame[:30], frame[30:], kinds)]))
    assert "usual" in pages
    assert "secret" not in pages


def test_names_and_labels_stay_text():
    page = everything_in(profile(pd.DataFrame({"<b>收入_$x$": ["<i>是", "_$否$"] * 10})))
    assert ("<b>" in page, "<i>" in page) == (False, False)
    assert "&lt;b&gt;收入_$x$</text>" in page
    assert "_$否$</text>" in page


def test_a_wide_table_gives_a_bounded_page_led_by_the_chosen_columns():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 300))).add_prefix("c")
    html = profile(frame, first=["c299", "absent"])._repr_html_()
    assert "“c299”" in re.findall('alt="([^"]+)"', html)[0]
    assert (html.split("<details>")[0].count("<img"), html.count("<img"), len(html) < 500_000) == (9, 27, True)
    assert "273 further columns are not drawn" in html


def test_the_page_repeats_and_does_not_grow_with_the_rows():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=100_000)})
    small, again, large = (profile(frame[:rows])._repr_html_() for rows in (1000, 1000, None))
    assert small == again
    assert len(large) < 1.2 * len(small)
