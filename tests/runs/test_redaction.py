import pytest

from liftmart.config import Config
from liftmart.runs.redaction import Redactor
from tests.project import SIMPLE


@pytest.mark.parametrize(
    ("message", "stored"),
    [
        (
            "ids like 'ann@example.com', and the ledger's like \"O'Neil\".",
            "ids like '…', and the ledger's like \"…\".",
        ),
        (
            'column y: "7 "8"" is not a number. Set decimal: ",".',
            'column y: "…" is not a number. Set decimal: ",".',
        ),
        (
            "has no variant 'a' for control. It can't be 'b'.",
            "has no variant 'a' for control. It can't be '…'.",
        ),
        (
            "CSV Error on Line: 3. Original Line: ann,a,1,1. Expected 3",
            "CSV Error on Line: 3. Original Line: …",
        ),
        (
            "case or zeros, such as Ann and ann. Ids are text",
            "case or zeros, such as …. Ids are text",
        ),
    ],
)
def test_only_the_configs_own_words_are_stored(message, stored):
    assert Redactor(Config.model_validate(SIMPLE))(message) == stored


@pytest.mark.parametrize(
    ("only", "is_kept"),
    [
        ('{"platform": "ios"}', True),
        ("\"genre = 'anime'\"", True),
        ('{"profile_id": "ann"}', False),
        ('{"email": "ann"}', False),
    ],
)
def test_an_outage_to_paste_keeps_its_rows_unless_they_could_be_ids(only, is_kept):
    logs = {"views": {"path": "views.csv", "completeness_by": ["platform", "profile_id"]}}
    metrics = {"y": {"log": "views", "aggregate": "count", "where": "genre = 'anime'"}}
    redacted = Redactor(Config.model_validate(SIMPLE | {"logs": logs, "metrics": metrics}))
    entry = f"      - {{from: 2026-01-20 00:00, until: 2026-01-21 00:00, only: {only}}}"
    assert (redacted(entry) == entry, "ann" in redacted(entry)) == (is_kept, False)


def test_the_column_that_an_outage_is_limited_by_stays():
    assert Redactor(None)('only: {"platform": "P7"}') == 'only: {"platform": "…"}'
