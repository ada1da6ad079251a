"""Pure functions on NumPy and SciPy: no I/O, no config, no SQL."""
