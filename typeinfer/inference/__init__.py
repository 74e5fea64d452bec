"""Type inference: its facts, how they join, its transfer function, and its errors."""
