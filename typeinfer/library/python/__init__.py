"""Operations on the values of Python itself."""
