"""What a client writes and gets back: rules, passes, their combinations, and results."""
