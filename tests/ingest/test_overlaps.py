import duckdb
import pytest

from liftmart import InputError
from liftmart.config import Log
from liftmart.ingest.overlaps import without_overlaps

# Every hundredth event is a real twin of the one before.
EVENTS = """
    select i, hash(j) % 500 as profile_id, timestamp '2026-01-01' + to_seconds(j * 200) as "at"
    from (select i, i - (i % 100 = 1)::int as j from range(6000) t(i))
"""


def counted(tmp_path, files, time='"at"', other="0", **settings):
    rows = " union all ".join(
        f"select profile_id, {time} as occurred_at, {other.format(n)} as other, '{n}.csv' as liftmart_file "
        f"from ({EVENTS}) where {kept}"
        for n, kept in enumerate(files)
    )
    once, log = tmp_path / "once.parquet", Log(path="*.csv", **settings)
    check = without_overlaps("logs.x", log, f"({rows})", ["profile_id", "occurred_at"], once)
    return check and duckdb.sql(f"select count(*) from '{once}'").fetchall()[0][0]


@pytest.mark.parametrize(
    "time",
    ['"at"', '"at"::date', 'epoch_ms("at")::text', """strftime("at", '%d/%m/%Y %H:%M:%S')"""],
)
def test_overlapping_exports_count_once_and_twins_in_one_file_twice(tmp_path, time):
    day = """("at"::date - date '2026-01-01')"""
    assert counted(tmp_path, [f"{day} < 8", f"{day} >= 5", f"{day} in (6, 7)"], time) == 6000


def test_an_overlap_of_part_of_a_day_counts_once(tmp_path):
    assert counted(tmp_path, ["i < 3050", "i >= 2950"]) == 6000


@pytest.mark.parametrize("files", [["i < 3000", "i >= 3000"], ["i % 2 = 0", "i % 2 = 1"]])
def test_files_that_follow_each_other_or_are_shards_are_left_alone(tmp_path, files):
    assert counted(tmp_path, files) is None


def test_a_doubtful_overlap_is_refused_and_either_advice_leads_on(tmp_path):
    files = ["hash(i) % 3 <> 0", "hash(i) % 3 <> 1"]
    with pytest.raises(InputError, match="0.csv and 1.csv hold some of the same rows"):
        counted(tmp_path, files)
    assert counted(tmp_path, files, repeated_rows="count_each") is None
    assert 5970 < counted(tmp_path, files, repeated_rows="count_once") <= 6000


def test_twins_that_differ_in_another_column_are_never_dropped_unasked(tmp_path):
    assert counted(tmp_path, ["i % 2 = 0", "i % 2 = 1"], '"at"::date', other="{}") is None
    with pytest.raises(InputError, match="repeated_rows"):
        counted(tmp_path, ["i < 4000", "i >= 2000"], other="{}")
    assert (
        counted(tmp_path, ["i < 4000", "i >= 2000"], other="{}", repeated_rows="count_once") == 6000
    )
