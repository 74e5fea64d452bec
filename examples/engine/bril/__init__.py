"""Passes on Bril, the teaching IR whose programs are lists of dicts. They need no node class."""
