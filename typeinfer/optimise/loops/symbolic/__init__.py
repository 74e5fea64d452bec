"""What a loop computes and touches, in terms of the values with which it is entered."""
