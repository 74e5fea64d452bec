"""Range analysis: what values the integers can have, and the checks that this makes needless."""
