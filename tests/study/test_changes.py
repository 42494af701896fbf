import pytest

from stagebook.study.changes import changed_settings


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (None, {"miss": 500000.0, "note": None}, ["key.miss changed from unset to 500000"]),
        (["a", "b", "c"], ["a", "d"], ["key gained “d”", "key lost “b” and “c”"]),
        ([], [{"name": "ridge", "search": None}], ["key gained “name: ridge”"]),
        (["a", "b"], ["b", "a"], ["key changed from [a, b] to [b, a]"]),
        ([1, 1, 0], [2, 1, 0], ["key changed from [1, 1, 0] to [2, 1, 0]"]),
        (None, {}, ["key changed from unset to {}"]),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, []),
    ],
)
def test_a_changed_setting_is_told_by_its_parts(before, after, said):
    assert changed_settings("key", before, after) == said
