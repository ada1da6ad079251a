import gzip

import polars as pl
import pytest

from liftmart import InputError
from liftmart.ingest.needs import Needs
from liftmart.ingest.text_files import TextFiles

CLEAN = 'profile_id,variant,note\n007,旧,"a, ""b"""\n7,新,\n'
ROWS = [("007", "旧", 'a, "b"'), ("7", "新", None)]


def load(project, content, name="ledger.csv", encoding="utf-8"):
    project.write(name, content)
    needs = Needs({"variant": "which is needed"}, ["profile_id"])
    [written] = TextFiles({project.folder / name: name}, "", encoding, needs).load(project.folder)
    return pl.read_parquet(written).select("profile_id", "variant", "note").rows()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r\n", 1),
        'Profile ID; VARIANT ;note\n007;旧;"a, ""b"""\n;;\n7;新;\n',
        'profile_id\tvariant\tnote\n\n007\t旧\t"a, ""b"""\n7\t新\t\n',
        CLEAN.replace("\n7", "\n  \n7"),
        "Export, by variant and day\n\n" + CLEAN,
    ],
)
def test_a_csv_as_people_save_it_gives_the_same_rows(project, content):
    assert load(project, content) == ROWS


def test_other_formats_give_the_same_rows(project):
    assert load(project, gzip.compress(CLEAN.encode()), "ledger.csv.gz") == ROWS
    assert load(project, CLEAN.encode("cp932"), encoding="shift_jis") == ROWS
    lines = '{"profile_id": "007", "variant": "旧", "note": "a, \\"b\\""}\n{"variant": "新", "profile_id": 7}\n'
    assert load(project, lines, "ledger.jsonl") == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", CLEAN + "8,a,b,c\n", "Line: 4"),
        ("a.csv", CLEAN + "8,a\n", "Line: 4"),
        ("a.csv", CLEAN.replace("variant", "varaint"), "no column 'variant'.*'varaint'"),
        ("a.csv", CLEAN.replace("note", "Variant"), "two columns named"),
        ("a.csv", CLEAN.encode("cp932"), "state its encoding"),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:-9], "can't be read"),
        ("a.jsonl", '{"variant": "a"}\n{"variant": \n', "Malformed"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(project, name, content, message):
    with pytest.raises(InputError, match=f"^{name}.*{message}"):
        load(project, content, name)
