"""Draw the Mandelbrot set, with native code and with CPython, and compare the two."""

from time import perf_counter

import numpy as np

import hooplc


@hooplc.jit
def escape_times(out, limit):
    rows, columns = out.shape
    for row in range(rows):
        for column in range(columns):
            cx, cy = 3.0 * column / columns - 2.2, 2.4 * (row + 0.5) / rows - 1.2
            x = y = 0.0
            steps = 0
            while steps < limit and x * x + y * y <= 4.0:
                x, y = x * x - y * y + cx, 2.0 * x * y + cy
                steps += 1
            out[row, column] = steps


def timed(function, limit=2000):
    out = np.zeros((21, 72), np.int64)
    start = perf_counter()
    function(out, limit)
    return out, (perf_counter() - start) * 1000


if __name__ == "__main__":
    _, first_call = timed(escape_times)
    native, native_time = timed(escape_times)
    python, python_time = timed(escape_times.py_func)
    for row in native:
        print("".join(" .:-=+*#"[min(int(steps).bit_length() - 1, 7)] for steps in row))
    print(f"same as CPython: {np.array_equal(native, python)}")
    print(
        f"CPython {python_time:.1f} ms, native {native_time:.1f} ms, first call {first_call:.0f} ms"
    )
