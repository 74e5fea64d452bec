"""What a function graph is made of: spans, values and nodes."""
