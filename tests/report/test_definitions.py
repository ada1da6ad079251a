import pytest

from liftmart.config import Config
from liftmart.report.definitions import metric_in_words
from tests.project import SIMPLE


@pytest.mark.parametrize(
    ("metric", "words"),
    [
        (
            {"aggregate": "any", "where": "genre = 'anime'", "margin": "2%"},
            "For each profile, whether it has any events in views where genre = 'anime', in the 7 days from "
            "entering the experiment. The result is the share of profiles for which that is so. "
            "Its margin is 2% of the control's value.",
        ),
        (
            {
                "aggregate": "sum",
                "value": "seconds",
                "quantile": 0.5,
                "window": "1d",
                "delay": "12h",
            },
            "For each profile, the sum of seconds over its events in views, in the 1 day from 12 hours after "
            "entering the experiment. The result is the median over profiles.",
        ),
        (
            {
                "event_quantile": 0.95,
                "value": "ms",
                "window": "experiment",
                "where": "uid <> 'ann'",
            },
            "The 0.95 quantile (p95) of ms over all of a variant's events in views where (a rule on profile ids), "
            "from entering the experiment until its end.",
        ),
    ],
)
def test_a_metric_is_defined_in_words_that_quote_no_id(metric, words):
    logs = {"views": {"path": "views.csv", "columns": {"profile_id": "uid"}}}
    config = Config.model_validate(
        SIMPLE | {"logs": logs, "metrics": {"y": {"log": "views"} | metric}}
    )
    assert metric_in_words(config, "y") == words
