"""Writes the config's text, and says what was guessed."""

from pathlib import Path

from liftmart.starter import words
from liftmart.starter.draft_sources import DraftSources
from liftmart.starter.files import Files
from liftmart.starter.proposals import Proposal
from liftmart.starter.spelling import flow, indented
from liftmart.starter.variants import likeliest_control

SCHEMA = "liftmart.schema.json"


class Draft:
    def __init__(self, files: Files, chosen: dict[str, list[Proposal]], folder: Path) -> None:
        self.files, self.ledger, self.chosen = files, files.ledger, chosen
        self.metrics = list(dict.fromkeys(p for listed in chosen.values() for p in listed))
        self.sources = DraftSources(files, self.metrics, folder)
        self.guesses = self.sources.guesses

    def text(self, proposals: list[Proposal]) -> str:
        formulas = " ".join(p.settings.get("formula", "") for p in self.metrics).split()
        used = [p for p in proposals if p in self.metrics or p.name in formulas]
        sections = {
            "ledger:  # who was assigned to what, and when": self.sources.ledger_lines(),
            "identities:  # two ids that are one person": self.sources.identities_lines(),
            "profiles:  # what was known of them beforehand": self.sources.profiles_lines(),
            "logs:  # what they did": [
                line for log in self.files.logs for line in self.sources.log_lines(log)
            ],
            "metrics:  # on a log, each covers the 7 days from assignment. Change that with window: 14d": [
                f"{flow(p.name)}: {flow(p.settings)}" for p in used
            ],
            "experiments:": [line for name in self.chosen for line in self._experiment(name)],
        }
        lower = [p.name for p in used if "better" in p.settings]
        self.guesses.append(
            f"Lower is better for {', '.join(lower)}, and higher for the other metrics."
            if lower
            else "Higher is better for every metric."
        )
        lines = [f"# yaml-language-server: $schema={SCHEMA}", ""]
        lines.append("timezone: UTC  # of every time that has no offset")
        for heading, body in sections.items():
            lines += ["", heading, *indented(body)] if body else []
        return "\n".join(lines) + "\n"

    def _experiment(self, name: str) -> list[str]:
        ledger, (primary, *secondary) = self.ledger, self.chosen[name]
        control = ledger.control(name)
        is_stated = control.lower() == (ledger.options.control or "").lower()
        doubt = (
            ""
            if is_stated or likeliest_control([control])
            else " only because it sorts first (see --control)"
        )
        self.guesses.append(
            f"In {name}, {control} is the control{doubt}, and {primary.name} is the primary metric."
        )
        lines = [
            f"control: {flow(control)}",
            self._allocation(name),
            f"primary: {flow([primary.name])}",
        ]
        if secondary:
            lines.append(f"secondary: {flow([p.name for p in secondary])}")
        if ledger.cluster:
            lines.append(f"cluster: {flow(ledger.cluster.name)}  # what was randomised")
            self.guesses.append(
                f"Rows that share a {ledger.cluster.name} share a variant, so that is what was randomised."
            )
        if ledger.table.time:
            lines += [
                "# ends: 2026-02-01  # if it was planned: an end gives narrower intervals",
                "# stopping: sequential  # with ends, this decides as soon as the data allow",
            ]
        elif self.files.logs:
            lines.append("# starts: 2026-01-01  # when everyone was assigned")
            self.guesses.append(
                f"{ledger.table.sheet.name} has no times. Set starts, or name their column with --time."
            )
        if known := self._known_beforehand():
            lines.append(
                f"# covariates: {flow(known[:5])}  # only what was known before assignment"
            )
        return [f"{flow(name)}:", *indented(lines)]

    def _allocation(self, name: str) -> str:
        """Unless stated, a comment: a split that was copied from the data could never fail its check."""
        sizes, stated = self.ledger.arms[name], self.ledger.options.allocation
        if stated.keys() == sizes.keys():
            return f"allocation: {flow({variant: f'{weight:g}' for variant, weight in stated.items()})}"
        shares = {
            variant: str(max(1, round(100 * n / sum(sizes.values()))))
            for variant, n in sizes.items()
        }
        even = sum(sizes.values()) / len(sizes)
        if any(abs(n - even) > max(3 * even**0.5, 0.05 * even) for n in sizes.values()):
            self.guesses.append(
                f"{name} is split {' to '.join(shares.values())}. If that was planned, state it as "
                "allocation, or with --allocation. Until then, a run calls it a sample ratio mismatch."
            )
        else:
            shares = dict.fromkeys(sizes, "1")
            self.guesses.append("The arms were meant to be equal.")
        return f"# allocation: {flow(shares)}  # the planned split"

    def _known_beforehand(self) -> list[str]:
        table = self.ledger.table
        if table.events:
            return []
        used = {value for p in self.metrics for value in p.settings.values()}
        return [
            column.name
            for column in table.sheet.columns
            if column not in self.ledger.keys
            and column.name not in used
            and not words.fits(column.leaf, words.ID, words.UPTAKE, *words.GOALS)
        ]
