from datetime import datetime, timedelta

import pytest

from liftmart.guard.links import has_stalled

LAST = datetime(2026, 3, 1)


@pytest.mark.parametrize(
    ("n_links", "silent_days", "is_stalled"),
    [(3000, 4, True), (3000, 2, False), (30, 10, False), (30, 25, True), (5, 300, False)],
)
def test_links_have_stalled_once_their_own_pace_would_have_brought_many(
    n_links, silent_days, is_stalled
):
    links = {"n_dated": n_links, "first_linked_at": LAST - timedelta(30), "last_linked_at": LAST}
    assert has_stalled(links, LAST + timedelta(silent_days)) == is_stalled
