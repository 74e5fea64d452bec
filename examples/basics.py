"""Small functions to try the `hooplc` command on. None needs a decorator."""


def gap(a, b):
    if b < a:
        difference = a - b
    else:
        difference = b - a
    return difference


def mean(values):
    total = 0.0
    for x in values:
        total += x
    return total / len(values)


def mistyped_mean(values):
    total = 0
    for x in values:
        total += x
    return total / len(values)
