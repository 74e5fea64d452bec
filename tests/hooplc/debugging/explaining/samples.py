"""Functions to explain."""

import inspect


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(index for index, line in enumerate(lines) if text in line)


def clamp(x, top):
    return top if x > top else x


def gather(a, indices):
    total = 0.0
    debug = False
    for i in range(len(indices)):
        if debug:
            total = -1.0
        total += a[clamp(indices[i], 99)]
    return total


def mean(a):
    total = 0
    for x in a:
        total += x
    return total / len(a)


def twice_the_mean(a):
    return 2 * mean(a)


def marked_up(x):
    # </script><img src=x onerror="document.title='run'"> <!-- $title ${x} [no m](x) &amp;
    if x < 0:
        raise ValueError("</script><b id='injected'>\ud800")
    return x
