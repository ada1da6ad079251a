"""Who an experiment counted, what they went through, and its checks."""

from collections.abc import Iterator, Mapping

from liftmart.report import wording
from liftmart.report.content import Block, Cell, Table, badge
from liftmart.report.sections import StudyRows
from liftmart.studies.experiment.result_blocks import counted_units, metric_names
from liftmart.warehouse import Row

_REMOVED = {
    "In other variants": "n_in_other_variants",
    "Window not yet complete": "n_immature",
    "Window in a gap, or cut short": "n_log_gap",
    "Value is empty": "n_missing",
    "Nothing to compare with": "n_unmatched",
}
_LINKS = {
    "Profiles": "n_profiles",
    "Linked": "n_linked",
    "Linked before exposure": "n_linked_before",
    "Links": "n_links",
    "Ambiguous links": "n_ambiguous_links",
    "Events": "n_events",
    "Events through a link": "n_linked_events",
}
_EXPOSURE = {
    "Assigned": "n_assigned",
    "Exposed": "n_exposed",
    "Exposed, with the outcome": "n_exposed_with_outcome",
}


def cohort_blocks(study: StudyRows) -> Iterator[Block]:
    blocks = *_funnels(study), _attrition(study), _exposure(study), _links(study)
    yield from (block for block in blocks if block.table and block.table.rows)
    if study.marts["experiment_checks"].height:
        yield _checks(study)


def _counts(row: Row, columns: Mapping[str, str]) -> dict[str, Cell]:
    return {header: Cell(f"{row[column]:,}") for header, column in columns.items()}


def _removed(n: int | None) -> Cell:
    return Cell("" if n is None else f"{-n:,}")


def _attrition(study: StudyRows) -> Block:
    rows, query = study.select("experiment_attrition", "rule n_removed n_left")
    cells = [
        {"Step": Cell(row["rule"]), "Removed": _removed(row["n_removed"])}
        | _counts(row, {"Left": "n_left"})
        for row in rows
    ]
    text = f"Every step from the ledger's rows to the {counted_units(study)} behind each result."
    return Block("Who was counted", text, Table(cells, query), parts=list(_compared(study)))


def _compared(study: StudyRows) -> Iterator[Block]:
    """A rule that removed nobody gets no column."""
    counts = study.marts["result_attrition"]
    if counts.is_empty():
        return
    removed = {header: column for header, column in _REMOVED.items() if counts[column].sum()}
    if not removed:
        yield Block(
            "From there to each result",
            f"Every result compares all of those {counted_units(study)}.",
        )
        return
    columns = ["metric percentile variant n_analysed", *removed.values(), "n_compared"]
    rows, query = study.select("result_attrition", " ".join(columns))
    cells = [
        {"Result": Cell(wording.metric_name(row), row["variant"])}
        | _counts(row, {"Analysed": "n_analysed"})
        | {header: _removed(row[column]) for header, column in removed.items()}
        | _counts(row, {"Compared": "n_compared"})
        for row in rows
    ]
    text = f"A {counted_units(study)[:-1]} whose outcome is unknown is left out. It is never counted as 0."
    if "n_unmatched" in removed.values():
        text += (
            " A profile has nothing to compare with if its stratum or phase lacks the other variant, "
            "or if it has no event for a quantile of events."
        )
    yield Block("From there to each result", text, Table(cells, query), is_folded=len(rows) > 12)


def _funnels(study: StudyRows) -> Iterator[Block]:
    for metric in dict.fromkeys(row["metric"] for row in study.rows("funnel_steps")):
        columns = "step log_name row_filter variant n_profiles drop_off"
        rows, query = study.select("funnel_steps", columns, "step, variant", metric=metric)
        cells = [
            {
                "Step": Cell(
                    f"{row['step']}. {row['row_filter'] or row['log_name']}", row["variant"]
                ),
                "Profiles": Cell(f"{row['n_profiles']:,}"),
                "Drop-off": Cell(wording.level(row["drop_off"], is_rate=True)),
            }
            for row in sorted(rows, key=lambda row: (row["step"], row["variant"]))
        ]
        text = (
            "Profiles that took each step in order, and the share of those at the step before who did not. "
            "Only the whole funnel is tested, since those who reach a step may differ between variants."
        )
        yield Block(f"The steps of {metric}", text, Table(cells, query))


def _exposure(study: StudyRows) -> Block:
    columns = " ".join(["metric variant", *_EXPOSURE.values()])
    rows, query = study.select("experiment_funnel", columns, "metric, variant")
    names = metric_names(study) if rows else {}
    cells = [
        {"Metric": Cell(names.get(row["metric"]) or row["metric"], row["variant"])}
        | _counts(row, _EXPOSURE)
        for row in rows
    ]
    text = (
        "The exposed are those who met the change. They chose to, so these counts show no effect."
    )
    return Block("From assigned to exposed", text, Table(cells, query), is_folded=True)


def _links(study: StudyRows) -> Block:
    rows, query = study.select("experiment_links", " ".join(["variant", *_LINKS.values()]))
    cells = [{"Variant": Cell(row["variant"])} | _counts(row, _LINKS) for row in rows]
    text = (
        "A link ties a profile to another id of the same person. It is ambiguous where a second profile "
        "has a claim on that id, and then each event counts for one of them."
    )
    return Block("Linked ids", text, Table(cells, query), is_folded=True)


def _checks(study: StudyRows) -> Block:
    names = metric_names(study)

    def table(statuses: list[str]) -> Table:
        rows, query = study.select(
            "experiment_checks", "check_name subject status message", status=statuses
        )
        cells = [
            {
                "Check": Cell(
                    wording.spaced(row["check_name"]), names.get(row["subject"]) or row["subject"]
                ),
                "Status": badge(row["status"]),
                "Finding": Cell(row["message"], style="words"),
            }
            for row in rows
        ]
        return Table(cells, query)

    text = f"{study.summary.checks}. They test the data, the randomisation and liftmart's own SQL."
    if not study.is_in_full:
        text += " The mart experiment_checks lists those that pass."
        return Block("Checks", text, table(["fail", "warn"]))
    parts = [Block("The checks that pass", table=table(["pass"]), is_folded=True), *_balance(study)]
    return Block("Checks", text, table(["fail", "warn"]), parts=parts)


def _balance(study: StudyRows) -> Iterator[Block]:
    rows, query = study.select("experiment_checks", "subject value status", check_name="balance")
    cells = [
        {
            "Covariate": Cell(row["subject"]),
            "Status": badge(row["status"]),
            "Largest gap, in standard deviations": Cell(wording.effect(row["value"], False)),
        }
        for row in rows
    ]
    if cells:
        text = "Randomisation should leave the variants alike in whatever was known beforehand."
        yield Block("Balance before assignment", text, Table(cells, query), is_folded=True)
