"""Native code for other callers: NumPy's arrays, and C."""
