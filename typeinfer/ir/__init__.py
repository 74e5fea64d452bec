"""The typed graph: operations, the values that apply them, and the tables that find them."""
