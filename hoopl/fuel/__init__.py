"""The accounting of rewrites: how many are allowed, which were made, and what each is called."""
