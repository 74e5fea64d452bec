"""A jitted function: its options, and how a call reaches its machine code."""
