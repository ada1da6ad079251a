"""A made-up win-back campaign, which was sent mostly to those who were about to cancel."""

import numpy as np
import polars as pl
from scipy import special

from liftmart.example.parts import Part

_MEMBERS = 6000
_SETTINGS = """\
observational:
  win_back_offer:                 # not randomised: the idle were likelier to get it
    data: {path: campaign.csv}
    id: member_id
    treatment: got_offer
    outcomes: [renewed]
    covariates: [idle_days, tenure_days, plan]
    placebos: [earlier_plays]     # the offer came later, so it can't have changed this
    uplift: {top: 1000}
"""


def campaign(seed: int) -> Part:
    rng = np.random.default_rng(seed)
    idle_days, is_basic = rng.integers(0, 60, _MEMBERS), rng.random(_MEMBERS) < 0.6
    tenure_days = rng.integers(30, 1500, _MEMBERS)
    loyalty = (30 - idle_days) / 15 + (tenure_days - 700) / 1000
    got_offer = rng.random(_MEMBERS) < special.expit(-0.3 - 0.8 * loyalty)
    # A discount sways the basic plan. Premium members are only reminded that they pay.
    effect = np.where(is_basic, 0.18, -0.06)
    chance = 0.1 + 0.7 * special.expit(1.2 * loyalty) + effect * got_offer
    members = pl.DataFrame(
        {
            "member_id": [f"M{number:04}" for number in range(_MEMBERS)],
            "plan": np.where(is_basic, "basic", "premium"),
            "tenure_days": tenure_days,
            "idle_days": idle_days,
            "earlier_plays": rng.poisson(6 * special.expit(loyalty)),
            "got_offer": got_offer,
            "renewed": rng.random(_MEMBERS) < chance,
        }
    )
    truth = (
        f"The win-back offer truly moves renewal by {100 * effect.mean():+.1f} points: "
        f"{100 * effect.max():+.0f} on the basic plan, and {100 * effect.min():+.0f} on premium."
    )
    return Part({"campaign.csv": members}, _SETTINGS, truth)
