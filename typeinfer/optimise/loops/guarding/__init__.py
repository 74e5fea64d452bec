"""Copies without checks, and the guards that choose them."""
