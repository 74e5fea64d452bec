"""Typed operations, and the tables that find the one for a generic operation's operands."""
