"""Effects of a treatment that was not randomised, and how they differ between units.

All of it assumes that the covariates hold everything that sways both treatment and outcome, and
that the treatment changed none of them.
"""
