import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liftmart.ingest.conditions import compared_texts, measured_columns
from liftmart.ingest.labels import label_key, respellings


def changes(counts, named=()):
    return {w: change.meant for change in respellings(counts, named) for w in change.written}


def test_the_commonest_spelling_stands_unless_the_config_has_one():
    counts = {
        "East": 5,
        "east": 2,
        "\uff25\uff41\uff53\uff54": 1,
        "East\u00a0": 1,
        "West ": 3,
        "New\u00a0 York.": 1,
        "new york": 2,
    }
    east = dict.fromkeys(["east", "\uff25\uff41\uff53\uff54", "East\u00a0"], "East")
    assert changes(counts) == east | {"West ": "West", "New\u00a0 York.": "new york"}
    assert changes({"Exp": 9, "exp": 1}, ["exp"]) == {"Exp": "exp"}


def test_spellings_that_the_config_tells_apart_and_generated_ids_stay():
    assert changes({"A": 1, "a": 2}, ["A", "a"]) == {}
    assert changes({"001Dn00000AbCde": 1, "001Dn00000ABCDE": 2}) == {}


@settings(derandomize=True)
@given(st.dictionaries(st.text("aA\uff42b \u00a0.", max_size=3), st.integers(1, 9)))
def test_each_label_ends_in_one_spelling(counts):
    found = changes(counts)
    assert all(label_key(written) == label_key(meant) for written, meant in found.items())
    assert len({found.get(text, text) for text in counts}) == len(set(map(label_key, counts)))


@pytest.mark.parametrize(
    ("condition", "texts", "measured"),
    [
        ("a = 'x' and b not in ('y', 'z')", [("a", "x"), ("b", "y"), ("b", "z")], set()),
        ("a > 1 or not b or c + 1 = 2 or d between '2026-01-01' and '2027-01-01'", [], set("abcd")),
        ("a", [], {"a"}),
        ("a in (1, 2) and lower(b) = 'x' and try_cast(c as double) > 1 and d is null", [], {"a"}),
    ],
)
def test_a_condition_shows_which_columns_are_labels_and_which_are_measures(
    condition, texts, measured
):
    assert list(compared_texts(condition)) == texts
    assert set(measured_columns(condition)) == measured
