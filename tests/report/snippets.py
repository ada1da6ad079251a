"""Runs the SQL on a report's page, and compares what it returns with the table that it stands under."""

import re
from html import unescape

from liftmart.config import read_config
from liftmart.dbt.project import find_project
from liftmart.runs.workspace import reading

_SNIPPET = re.compile(
    r'(?:<tbody>((?:(?!<tbody>).)*?)</tbody>\s*</table>\s*)?<details class="sql">.*?<pre>(.*?)</pre>',
    re.S,
)
_CELL = re.compile(r'<(?:th|td class="(\w+)-cell")[^>]*>(.*?)</t[hd]>', re.S)
_NUMBER = re.compile(r"([<>]?)([+-]?\d[\d,]*(?:\.(\d+))?)")


def assert_snippets_return_their_tables(project, target=None):
    """The project has been run on that target. Returns the marts of the tables that were compared."""
    page, compared = (project.folder / "report/index.html").read_text(), set()
    with reading(find_project(read_config(project.config), project.config, target)) as warehouse:
        for body, sql in _SNIPPET.findall(page):
            sql = unescape(sql).removesuffix(";")
            returned = warehouse.query(sql).to_dicts()
            assert returned, sql
            if body:
                shown = [_cells(row) for row in body.split("<tr>")[1:]]
                assert len(shown) == len(returned), sql
                # Warehouses sort text differently, so only row_order gives one order.
                is_ordered = sql.endswith("order by row_order")
                for place, cells in enumerate(shown):
                    candidates = [returned[place]] if is_ordered else returned
                    assert any(_is_shown_by(row, cells) for row in candidates), (sql, cells)
                compared.add(re.search(r"^from (?:\S+\.)?(\w+)$", sql, re.M)[1])
    assert "experiment_results" in compared
    return compared


def _cells(row):
    return [
        (style, " ".join(unescape(re.sub(r"<[^>]*>", " ", cell)).split()))
        for style, cell in _CELL.findall(row)
    ]


def _is_shown_by(row, cells):
    """Each number in the cells is one of the row's, and their words hold one of its texts."""
    values = [value for value in row.values() if isinstance(value, int | float)]
    if "n_control" in row:
        values.append(row["n_control"] + row["n_treatment"])
    numbers = [
        number
        for style, text in cells
        if style in ("number", "key", "void", "range")
        for number in _NUMBER.findall(text)
    ]
    texts = [" ".join(value.split()) for value in row.values() if isinstance(value, str)]
    words = " ".join(text for _, text in cells).lower()
    is_named = any(text.lower() in words or text.replace("_", " ") in words for text in texts)
    is_coded = not texts or row.keys() & {
        "estimand",
        "policy",
    }  # the page puts these in its own words
    return (is_named or is_coded) and all(
        any(_rounds_to(scale * value, *number) for value in values for scale in (1, 100, -1))
        for number in numbers
    )


def _rounds_to(value, bound, digits, decimals):
    shown = float(digits.replace(",", ""))
    if bound:
        return value < shown if bound == "<" else value > shown
    return abs(value - shown) <= 0.5001 * 10 ** -len(decimals)
