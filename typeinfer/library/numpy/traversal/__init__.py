"""The loops that whole-array operations expand into."""
