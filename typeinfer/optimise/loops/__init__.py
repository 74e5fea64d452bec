"""Recognising and transforming whole loops."""
