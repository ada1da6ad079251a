"""What the history tables store of a message. They outlast every source, so they hold no ids."""

import json
import re

from liftmart.config import Config

_QUOTED = re.compile(r"""(?<!\w)('(?:[^'\\\n]|\\.)*'|"[^\n]*?")(?=[\s.,:;?)}\]]|$)""")
# A warehouse's own words may give a whole row, and some stored messages give an id bare.
_BARE = re.compile(
    r"(?s)(?<=Original Line: ).*|(?<=or zeros, such as ).*?(?=\. Ids are text)"
    r"|(?<=, and the profile )[^\n]*?(?= has none\.)|(?<=: the cluster )[^\n]*?(?= lies in more)"
    r"|(?<=Found: )[^\n]*"
)


class Redactor:
    """Blanks each quoted text that is not a word of the config's own."""

    def __init__(self, config: Config | None) -> None:
        stated = json.dumps(
            config and config.model_dump(by_alias=True), ensure_ascii=False, default=str
        )
        self._words = set(re.findall(r"""(?=["']([^"'\\]*)["'\\])""", stated))
        # A whole text, such as a metric's where, which may have quotes of its own.
        self._words.update(re.findall(r'"((?:[^"\\]|\\.)*)"', stated))
        # The guard searches each level of these for gaps, and its advice is no use without the level.
        self._searched = {
            column
            for log in (config.logs.values() if config else ())
            for column in log.completeness_by
            if column not in ("profile_id", *log.choices("profile_id"))
        }

    def __call__(self, message: str) -> str:
        return _QUOTED.sub(self._blanked, _BARE.sub("…", message))

    def _blanked(self, quoted: re.Match[str]) -> str:
        mark, text = quoted[0][0], quoted[0][1:-1]
        is_level = any(
            quoted.string.endswith(
                (f'only: {{"{column}": ', f" where {column} is "), 0, quoted.start()
            )
            for column in self._searched
        )
        is_column = quoted.string.endswith("only: {", 0, quoted.start())
        is_harmless = (
            is_level or is_column or text in self._words or not any(map(str.isalnum, text))
        )
        return quoted[0] if is_harmless else f"{mark}…{mark}"
