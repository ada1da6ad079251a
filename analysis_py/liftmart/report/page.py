"""Assembles the page: one file, with its styles and its script inside."""

import re
from collections import Counter
from pathlib import Path
from typing import get_args

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from liftmart.report import programme, wording
from liftmart.report.content import WARNING_WORDS, Block, Cell, Scale, Table, Tone, tone_of
from liftmart.report.glossary import Glossary
from liftmart.report.log_volume import log_blocks
from liftmart.report.sections import Marts, Origin, StudyRows
from liftmart.report.stops import Stop
from liftmart.report.validations import validation_block

_URGENCY = get_args(Tone)
_MAX_BUILT_AT_LOAD = 20  # with more studies, the browser builds each one's page when it is opened


def render(marts: Marts, studies: list[StudyRows], stop: Stop | None, origin: Origin) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["dates"] = _with_unbroken_dates
    environment.globals |= {
        "Glossary": Glossary,
        "Scale": Scale,
        "WARNING_WORDS": WARNING_WORDS,
        "counted": wording.counted,
        "tone_of": tone_of,
        "warehouse": origin.warehouse,
    }
    data = [*log_blocks(marts, studies, stop, origin.timezone), validation_block(marts, stop)]
    return environment.get_template("report.html").render(
        studies=sorted(studies, key=_urgency),
        decisions=_decisions(studies),
        stop=stop,
        programme=programme.programme_blocks(marts, studies),
        programme_terms=programme.TERMS,
        earlier_numbers=_earlier_numbers,
        data=list(filter(None, data)),
        runs=marts["run_history"].tail(10).reverse().to_dicts(),
        is_built_on_demand=len(studies) > _MAX_BUILT_AT_LOAD,
    )


def _with_unbroken_dates(text: str) -> Markup:
    return Markup(re.sub(r"\b\d{4}-\d\d-\d\d\b", r"<time>\g<0></time>", str(escape(text))))


def _urgency(study: StudyRows) -> tuple[bool, int]:
    tones = (_URGENCY.index(finding.tone) for finding in study.summary.findings)
    return programme.is_settled(study), min(tones)


def _decisions(studies: list[StudyRows]) -> dict[str, int]:
    """How many studies have each, the most urgent first."""
    findings = [finding for study in studies for finding in study.summary.findings]
    counts = Counter(word for s in studies for word in {f.word for f in s.summary.findings})
    return {f.word: counts[f.word] for f in sorted(findings, key=lambda f: _URGENCY.index(f.tone))}


def _earlier_numbers(study: StudyRows) -> Block:
    """A stale study's, with no verdict, and folded away."""
    judgements = "verdict", "alarm", "p"
    parts = [
        Block(
            table.caption,
            table=Table(
                [{h: Cell(c) for h, c in row.items() if h not in judgements} for row in table.rows],
                None,
            ),
        )
        for table in study.summary.tables
    ]
    title = f"Out-of-date numbers, as of {study.status['as_of']:%Y-%m-%d %H:%M} UTC"
    return Block(title, "They are kept only for reference.", parts=parts, is_folded=True)
