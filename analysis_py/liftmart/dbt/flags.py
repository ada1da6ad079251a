"""dbt's own settings, which come from options, the environment and a project's `flags`."""

from collections.abc import Sequence
from typing import Any

from liftmart.errors import InputError

# Whatever the user has set, a run builds all that it selects, from every row, in its own target.
FIXED: dict[str, Any] = {
    **dict.fromkeys(["empty", "defer", "favor_state", "fail_fast", "debug"], False),
    **dict.fromkeys(["sample", "event_time_start", "event_time_end", "state", "defer_state"]),
    **dict.fromkeys(["resource_types", "exclude_resource_types"], ()),
    **dict.fromkeys(["export_saved_queries", "upload_to_artifacts_ingest_api"], False),
    "introspect": True,
    "partial_parse_file_path": None,
    "use_v2_parser": False,
}


def read_flags(options: Sequence[str], **defaults: object) -> Any:
    """As dbt reads them. The environment outranks the `defaults`."""
    from click import ClickException
    from dbt.cli.flags import Flags
    from dbt.cli.main import debug  # this command lets the folder of profiles be missing
    from dbt_common.exceptions import DbtBaseException

    try:
        return Flags(debug.make_context("debug", list(options), default_map=defaults))
    except ClickException as error:
        raise InputError(f"dbt's settings can't be read: {error.format_message()}") from None
    except DbtBaseException as error:
        raise InputError(f"dbt's settings can't be read: {error}") from None


def for_own_models(options: Sequence[str]) -> dict[str, Any]:
    """The user's rules on warnings and failed tests are for the user's own models."""
    from dbt_common.helper_types import WarnErrorOptionsV2

    # dbt refuses to be given both, so only the one that the user may have set is overruled.
    is_set = read_flags(options).WARN_ERROR is not None
    lenient = {"warn_error": False} if is_set else {"warn_error_options": WarnErrorOptionsV2()}
    return {**lenient, "store_failures": False, "full_refresh": False, "cache_selected_only": True}
