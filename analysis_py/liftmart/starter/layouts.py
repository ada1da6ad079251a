"""The names that a file's columns go by: a vendor's, from layouts.yml, or the usual ones."""

import functools
from importlib.resources import files

import yaml

from liftmart.config.values import Section
from liftmart.starter.sheets import Sheet

Words = tuple[str, ...]


class Exposure(Section):
    event: str
    experiment: Words = ()
    variant: Words = ()


class Layout(Section):
    vendor: str | None = None
    signs: tuple[Words, ...] = ()
    user_id: Words
    anonymous_id: Words
    time: Words
    ingested_at: Words = ()
    event_id: Words = ()
    event: Words
    lateness: str | None = None
    exposures: tuple[Exposure, ...] = ()
    experiment_and_variant: Words = ()
    unassigned: Words = ()
    amount: Words = ()
    housekeeping: Words = ()


USUAL = Layout(
    user_id=(
        *("profile_id", "user_id", "customer_id", "client_id", "member_id", "visitor_id"),
        *("player_id", "person_id", "subject_id", "participant_id", "patient_id", "student_id"),
        *("user", "customer", "visitor", "uid", "会員id", "ユーザーid"),
    ),
    anonymous_id=("anonymous_id", "anon_id", "cookie_id", "device_id"),
    time=(
        *("assigned_at", "exposed_at", "occurred_at", "valid_from", "event_time"),
        *("event_timestamp", "event_at", "event_ts", "timestamp", "datetime", "ts", "time"),
        *("sent_at", "日時"),
    ),
    ingested_at=("ingested_at", "loaded_at", "received_at"),
    event_id=("event_id", "message_id", "insert_id"),
    event=(
        "event",
        "event_name",
        "event_type",
        "action",
        "action_type",
        "activity",
        "step",
        "funnel_step",
        "イベント",
    ),
    housekeeping=("identify", "alias"),
)


def layout_of(sheet: Sheet) -> Layout:
    fitting = (
        layout
        for layout in _vendors()
        if any(all(sheet.named([name]) for name in names) for names in layout.signs)
    )
    return next(fitting, USUAL)


@functools.cache
def _vendors() -> list[Layout]:
    text = files(__package__).joinpath("layouts.yml").read_text("utf-8")
    return [Layout.model_validate(entry) for entry in yaml.safe_load(text)]
