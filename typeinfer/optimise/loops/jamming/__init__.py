"""Unroll-and-jam: several turns of an outer loop at once."""
