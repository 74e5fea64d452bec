"""Control-flow graphs over a client's nodes, and the questions that need no facts."""
