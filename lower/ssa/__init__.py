"""Typed graphs as primitives in static single assignment form, for any back end."""
