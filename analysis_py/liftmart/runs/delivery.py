"""Sends lines to a channel, through Apprise. An address is a secret, and no line can ping anyone."""

import logging
import os
import re
from collections.abc import Sequence

_MAX_LINES, _MAX_CHARACTERS, _MAX_LINE = 15, 1800, 400  # Discord takes 2,000 characters
_TIMEOUT_SECONDS = 30
# Every chat's mentions begin with one of these, so each gives way to a character that looks like it.
_HARMLESS = str.maketrans("@<>", "\uff20\u2039\u203a")


def message_of(lines: Sequence[str]) -> str:
    """The newest lines, as many as are short enough for any chat."""
    kept: list[str] = []
    for line in reversed(lines[-_MAX_LINES:]):
        text = " ".join(line.split()).translate(_HARMLESS)
        text = text if len(text) <= _MAX_LINE else text[: _MAX_LINE - 1] + "…"
        if sum(map(len, kept)) + len(text) > _MAX_CHARACTERS:
            break
        kept.insert(0, text)
    if n_more := len(lines) - len(kept):
        kept.append(f"And {n_more:,} more. See decision_history and run_history.")
    return "\n".join(kept)


def deliver(variable: str, lines: Sequence[str]) -> str | None:
    """Returns why it could not, in words that give nothing of the address away."""
    if not (address := os.environ.get(variable, "").strip()):
        return "that environment variable is not set"
    import apprise

    # Both Apprise and the HTTP library under it log addresses.
    was_disabled_up_to = logging.root.manager.disable
    logging.disable()
    try:
        # A web address that belongs to no known service gets the message as JSON.
        channel = apprise.Apprise(address) or apprise.Apprise(re.sub("^http", "json", address))
        if not channel:
            return "it holds no address that Apprise knows"
        sent = channel.notify(
            message_of(lines), "liftmart", body_format="text", timeout=_TIMEOUT_SECONDS
        )
        return None if sent else "the service could not be reached, or refused it"
    finally:
        logging.disable(was_disabled_up_to)
