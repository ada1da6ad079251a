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
