from datetime import date, datetime

import openpyxl
import pytest

import liftmart
from liftmart import InputError
from tests.ingest.reading import read_sources, rows_of

HEADER = ["Profile ID", "Variant", "Assigned\nat", "y"]
ROWS = [
    ["007", "a", datetime(2026, 1, 10, 9, 30), 1.125],
    [123456789012, "b", date(2026, 1, 11), 870],
    [8.0, "b", datetime(2026, 1, 12), "#N/A"],
]
WANTED = [
    ("007", "a", datetime(2026, 1, 10, 9, 30), 1.125),
    ("123456789012", "b", datetime(2026, 1, 11), 870.0),
    ("8", "b", datetime(2026, 1, 12), None),
]


def read(project, sheets, settings="", change=None):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save(project.folder / "ledger.xlsx")
    project.configure(f"""
        ledger: {{path: ledger.xlsx, {settings}}}
        metrics: {{y: {{column: y}}}}
        experiments: {{test: {{control: a, primary: [y], allocation: {{a: 1, b: 1}}}}}}
    """)
    return rows_of(read_sources(project), "ledger", "profile_id", "variant", "assigned_at", "y")


def test_titles_blank_rows_and_other_sheets_are_passed_over(project):
    table = [[None, *row] for row in [["Variant"], [], HEADER, ROWS[0], [], *ROWS[1:]]]
    assert read(project, {"Notes": [["About each variant"]], "Data": table}) == WANTED


def test_typed_cells_stand_among_texts_in_the_stated_formats(project):
    rows = [HEADER, ROWS[0], [123456789012, "b", "11/01/2026 00:00", "870,0"], ROWS[2]]
    assert read(project, {"Data": rows}, 'thousands: ".", time_format: "%d/%m/%Y %H:%M"') == WANTED


def test_a_label_that_is_merged_down_stands_in_each_row(project):
    sheets = {"Data": [HEADER, *ROWS]}
    assert read(project, sheets, change=lambda book: book["Data"].merge_cells("B3:B4")) == WANTED


def test_of_two_sheets_that_fit_one_must_be_named(project):
    sheets = {"Old": [HEADER, ROWS[0]], "New": [HEADER, *ROWS]}
    with pytest.raises(InputError, match="the sheets Old, New. Name one"):
        read(project, sheets)
    with pytest.raises(InputError, match="no sheet 'Nwe'. Did you mean 'New'"):
        read(project, sheets, "sheet: Nwe")
    assert read(project, sheets, "sheet: new") == WANTED
    assert (
        read(project, sheets, change=lambda b: setattr(b["Old"], "sheet_state", "hidden")) == WANTED
    )


def test_an_id_that_the_spreadsheet_has_rounded_is_refused(project):
    with pytest.raises(InputError, match="column profile_id.*15 digits"):
        read(project, {"Data": [HEADER, [1234567890123450000, *ROWS[0][1:]]]})


def test_a_file_that_is_no_workbook_is_named(project):
    read(project, {"Data": [HEADER, *ROWS]})
    with pytest.raises(InputError, match=r"^ledger \(ledger.xlsx\) can't be read as a workbook"):
        read_sources(project.write("ledger.xlsx", "variant,y\na,1\n"))


def test_assign_leaves_a_workbook_and_a_filtered_ledger_as_they_are(project):
    read(project, {"Data": [HEADER, *ROWS]})
    people, book = (
        project.folder / "day=1/people.csv",
        (project.folder / "ledger.xlsx").read_bytes(),
    )
    project.write("day=1/people.csv", "profile_id\n9\n")
    with pytest.raises(InputError, match="--out"):
        liftmart.assign(people, project.config)
    assert (project.folder / "ledger.xlsx").read_bytes() == book
    project.configure(project.config.read_text().replace("xlsx", "csv, where: y > 0"))
    with pytest.raises(InputError, match="has a where"):
        liftmart.assign(people, project.config)
    assert not (project.folder / "ledger.csv").exists()
    assert liftmart.assign(people, project.config, out=project.folder / "new.csv").shape == (1, 4)
