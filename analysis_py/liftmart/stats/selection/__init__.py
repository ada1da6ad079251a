"""Indices of non-ignorable selection bias.

Little, West, Boonstra and Hu (2020) for means, and Andridge et al. (2019) for proportions. Both
assume that selection depends on (1 − φ) × proxy + φ × outcome, each standardised.
"""
