"""Refuses a sample and a population that do not describe the same people in the same terms."""

from dataclasses import dataclass

import numpy as np

from liftmart.config import Config
from liftmart.config.selection import SelectionBias
from liftmart.errors import InputError
from liftmart.stats.selection.sides import Population, Sample
from liftmart.warehouse import Row

UNKNOWN = "(unknown)"
MAX_EXCESS = 0.1  # of a level's people, if they are more than a few
FEW = 10
MANY_UNKNOWN = 0.2
MAX_UNKNOWN_ODDS = 20
MAX_GAP_CORRELATION = 0.2
MAX_SHIFT = 3  # standard deviations
MAX_SCALE = 4

_NARROW = "remove them from the population, and the result is for the rest."


def nobody_missing(
    config: Config, study: SelectionBias, outcome: str, is_census: bool
) -> str | None:
    """Why those who did not answer can't be told from those who did, if that is so."""
    arm, frame = study.sample, study.population
    is_own_frame = frame and (frame.experiment, frame.variant) == (arm.experiment, arm.variant)
    on_logs = {name.lower() for name in config.metrics if config.log_metrics_in([name])}
    if arm.experiment and is_own_frame and outcome.lower() in on_logs:
        return (
            f"{outcome} is a metric on a log, which counts no answer as 0. Give the answers as a "
            "column of the ledger or profiles that is empty for the rest."
        )
    if is_census:
        return (
            f"Everyone in the population has {outcome}, so nobody is missing. Leave it empty for "
            "those who did not answer, and include them in the population."
        )
    return None


def check_sides(
    place: str, outcome: str, sample: Sample, population: Population, terms: Row
) -> None:
    if population.size < sample.n:
        raise InputError(
            f"{place}: the population has {population.size:,.0f} people, fewer than the {sample.n:,} who "
            f"answered {outcome}. It must include them, and each may answer once. If it is itself a "
            "sample, give its weight."
        )
    names, levels = terms["auxiliaries"], terms["levels"]
    for i, (name, level) in enumerate(zip(names, levels, strict=True)):
        term = _Term(f"{place}: {name}", outcome, sample, population, i)
        if level is None:
            term.check_units(terms["centres"][i])
            continue
        if level == UNKNOWN:
            term.check_known_alike()
        if i and levels[i - 1] is None and names[i - 1] == name:
            term.check_gap_in_number()
        else:
            term.check_level(level)
    _check_spans(place, outcome, sample, population, names)


@dataclass(frozen=True)
class _Term:
    subject: str
    outcome: str
    sample: Sample
    population: Population
    i: int

    @property
    def _means(self) -> tuple[float, float]:
        return float(self.sample.mean[self.i]), float(self.population.mean[self.i])

    def check_level(self, level: str) -> None:
        answered, everyone = self._means
        among = f"among those who answered {self.outcome}"
        if everyone and not answered:
            raise InputError(
                f"{self.subject} is {level!r} in the population, but never {among}. Spell it alike on "
                f"both sides. If such people did not answer, {_NARROW}"
            )
        if answered and not everyone:
            raise InputError(
                f"{self.subject} is {level!r} {among}, but never in the population. Give those rows "
                "the level that the population has for them or, if they are not part of it, remove them."
            )
        is_counted = (
            self.population.covariance is not None and self.population.mean_covariance is None
        )
        n_answered, n_everyone = answered * self.sample.n, everyone * self.population.size
        if (
            is_counted
            and level != UNKNOWN
            and n_answered - n_everyone > max(FEW, MAX_EXCESS * n_everyone)
        ):
            raise InputError(
                f"{self.subject} is {level!r} for {n_answered:,.0f} who answered {self.outcome}, but for only "
                f"{n_everyone:,.0f} in the population. It must include them, and record them alike. "
                "If it is itself a sample, give its weight."
            )

    def check_known_alike(self) -> None:
        """Otherwise the few who skipped a question would speak for all who were never asked it."""
        answered, everyone = self._means
        is_lopsided = everyone * (1 - answered) > MAX_UNKNOWN_ODDS * answered * (1 - everyone)
        if everyone > MANY_UNKNOWN and is_lopsided:
            raise InputError(
                f"{self.subject} is unknown for {everyone:.0%} of the population, but {answered:.0%} of those "
                f"who answered {self.outcome}. If answering fills it in, it is no auxiliary: leave it out. "
                f"If those who lack it could not answer, {_NARROW}"
            )

    def check_gap_in_number(self) -> None:
        """A number that is unknown only in the sample has its own term, and needs no counterpart."""
        answered, everyone = self._means
        if everyone and not answered:
            raise InputError(
                f"{self.subject} is unknown for some in the population, but for none who answered "
                f"{self.outcome}. Find its true values, or {_NARROW}"
            )
        covariance = self.sample.covariance
        spreads = np.sqrt(max(covariance[self.i, self.i] * covariance[-1, -1], 0))
        limit = max(MAX_GAP_CORRELATION, 4 / np.sqrt(self.sample.n)) * spreads
        if answered and not everyone and abs(covariance[self.i, -1]) > limit > 0:
            raise InputError(
                f"{self.subject} is unknown for {answered:.0%} of those who answered {self.outcome}, whose "
                "answers differ from the rest, but for nobody in the population. Fill it in from "
                "the records of the population, or leave it out of auxiliaries."
            )

    def check_units(self, centre: float) -> None:
        """A line that was fitted to the sample says nothing so far from it."""
        values, (answered, everyone) = self.sample.rows[:, self.i], self._means
        if not np.ptp(values):
            return
        spread = np.sqrt(self.sample.covariance[self.i, self.i])
        is_flag = len(np.unique(values)) <= 3
        is_far = not values.min() <= everyone <= values.max() or (
            not is_flag and abs(everyone - answered) > MAX_SHIFT * spread
        )
        if self.population.covariance is not None and not is_flag:
            own = np.abs([answered + centre, spread])
            theirs = np.abs(
                [everyone + centre, np.sqrt(abs(self.population.covariance[self.i, self.i]))]
            )
            is_far |= bool((own > MAX_SCALE * theirs).all() or (theirs > MAX_SCALE * own).all())
        if is_far:
            raise InputError(
                f"{self.subject} averages {answered + centre:.4g} among those who answered {self.outcome}, "
                f"but {everyone + centre:.4g} in the population. Give both in the same units, with "
                f"no code for the unknown. If some people could not answer, {_NARROW}"
            )


def _check_spans(
    place: str, outcome: str, sample: Sample, population: Population, names: list[str]
) -> None:
    """Collinear auxiliaries do no harm, unless the population breaks what the sample never does."""
    for fixed in sample.directions()[1].T:
        departure = (fixed @ (population.mean - sample.mean[:-1])) ** 2
        departure += 0 if population.covariance is None else fixed @ population.covariance @ fixed
        if departure > 1e-6:
            spreads = np.sqrt(np.diag(sample.covariance)[:-1].clip(0))
            is_involved = np.abs(fixed) * np.where(spreads > 0, spreads, 1) > 1e-3
            involved = ", ".join(dict.fromkeys(np.array(names)[is_involved]))
            raise InputError(
                f"{place}: among those who answered {outcome}, {involved} is constant or collinear, "
                "but in the population it is not. If one auxiliary restates another, leave it out. "
                f"If some kind of people did not answer, {_NARROW}"
            )
