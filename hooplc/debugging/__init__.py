"""Finding out what the compiler did: `bisect`, `explain` and `prove`."""
