"""What the report says of a switchback's schedule, its carry-over and its adjustment."""

from collections.abc import Iterator

from liftmart.report.content import Block, Cell, Table, badge
from liftmart.report.sections import StudyRows
from liftmart.studies.experiment.result_blocks import metric_names

_QUESTIONS = {
    "schedule": "Was the schedule random?",
    "carry_over": "Was the washout long enough?",
    "covariates": "What was allowed for?",
}


def switchback_blocks(study: StudyRows) -> Iterator[Block]:
    if not any(row["check_name"] == "schedule" for row in study.rows("experiment_checks")):
        return
    columns, names = "check_name subject status message", metric_names(study)
    rows, query = study.select("experiment_checks", columns, check_name=list(_QUESTIONS))
    cells = [
        {
            "Question": Cell(_QUESTIONS[row["check_name"]], names.get(row["subject"], "")),
            "Status": badge(row["status"]),
            "Finding": Cell(row["message"], style="words"),
        }
        for row in rows
    ]
    text = (
        "Each place is compared with itself at other times. That shows what a launch would do if the "
        "schedule was drawn at random, and if a variant's effect ends within the washout that follows it."
    )
    yield Block("The switchback", text, Table(cells, query))
