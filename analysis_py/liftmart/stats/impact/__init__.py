"""The impact of a launch that reached everyone, from a forecast of the series without it.

Brodersen, Gallusser, Koehler, Remy and Scott (2015), and difference in differences. Both assume
that the launch left the controls alone, and that their relation to the response would have held.
"""
