"""Code generated for where native values meet Python objects."""
