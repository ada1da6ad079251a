"""Explains each term in small print, under the first part of a study's page that uses it."""

import re
from collections.abc import Iterable, Mapping

_SHARED = {
    "interval": (
        "The range that the true value plausibly lies in. One that holds 0 leaves open that nothing changed."
    ),
    "pp": "Percentage points. From 20% to 22% is +2 pp.",
    "p-value": "The chance of a difference this large if nothing had truly changed. A small one is strong evidence.",
    "inconclusive": "The data show no clear difference. That is not proof that there is none.",
    "insufficient data": "There is too little data for the interval to be relied on.",
    "untrusted": "A check failed, so the number may be wrong however precise it looks.",
    "standard deviation": "How far values typically lie from their average.",
}


class Glossary:
    def __init__(self, terms: Mapping[str, str]) -> None:
        self._unexplained = _SHARED | dict(terms)

    def new_in(self, texts: Iterable[str], is_folded: bool = False) -> dict[str, str]:
        """A reader may never open a folded part, so its terms are explained again later."""
        text = " ".join(dict.fromkeys(texts)).lower()
        places = {
            term: used.start()
            for term in self._unexplained
            if term.lower() in text and (used := re.search(rf"\b{term.lower()}s?\b", text))
        }
        found = {term: self._unexplained[term] for term in sorted(places, key=places.__getitem__)}
        for term in () if is_folded else found:
            del self._unexplained[term]
        return found
