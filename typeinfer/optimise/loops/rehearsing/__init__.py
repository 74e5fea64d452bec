"""Checks of data, which no guard can foresee: run the loop once to find out."""
