"""What type inference knows about variables, and how that knowledge joins."""
