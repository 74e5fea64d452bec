"""Finding out what the compiler did: `bisect` and `explain`."""
