"""Functions to explain."""

import inspect

import numpy as np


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


def best_of(a):
    best = (0, -1)
    for i in range(len(a)):
        if a[i] > best[0]:
            best = (a[i], i)
    return best


def power(x, n):
    if n == 0:
        return 1
    return x * power(x, n - 1)


def item(a, i):
    return a[i]


def product(v):
    result = 1.0
    for x in v:
        result *= x
    return result


def largest(v):
    most = 0.0
    for y in v:
        most = max(most, y)
    return most


def survey(a, indices, rows, out):
    for i in range(len(a)):
        out[i] = 2 * a[i]
    for m in range(2, len(out)):
        out[m] = out[m - 2] * out[m - 1]
    t = 0.0
    for j in range(len(a)):
        if a[j] < 0:
            continue
        t += item(a, j)
        t += a[j] * item(a, indices[0])
        if t > 1e9:
            break
    for k in range(len(rows)):
        row = rows[k] * 2.0
        t += np.unwrap(row)[0]
        small = np.zeros(3)
        small[k % 3] = t
        t += small[0]
    for each in rows:
        t += product(each)
    while True:
        t /= 2
        if t < 1:
            break
    products = a * a
    shifted = products + 1.0
    return t + shifted.sum() + np.unwrap(a).size + largest(a)


SURVEYED = np.ones(3), np.zeros(3, "i8"), np.ones((3, 3)), np.ones(3)


def marked_up(x):
    # </script><img src=x onerror="document.title='run'"> <!-- $title ${x} [no m](x) &amp;
    if x < 0:
        raise ValueError("</script><b id='injected'>\ud800")
    return x
