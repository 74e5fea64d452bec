"""The operations of Python and NumPy, and the resolvers that find them."""
