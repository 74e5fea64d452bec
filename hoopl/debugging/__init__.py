"""Finding out what the passes did: traces of the fixpoint, and the search for a bad rewrite."""
