"""Who is told of changes."""

import re

from pydantic import field_validator

from liftmart.config.values import Section


class Channel(Section):
    url_from_env: str

    @field_validator("url_from_env")
    @classmethod
    def _is_no_address(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
            raise ValueError(
                "give the name of an environment variable, such as CHAT_URL. The address is a "
                "secret, so it goes there and not in this file"
            )
        return name
