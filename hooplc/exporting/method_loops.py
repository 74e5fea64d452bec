"""The loops of a ufunc's methods. Arrays of three axes are worked along the middle one."""

from typing import Any

from hooplc.exporting.loops import Kernel


def fold(kernel: Kernel, totals: Any, items: Any, chosen: Any) -> None:
    """Combine each line's items, or those that are chosen, with its total."""
    for i in range(items.shape[0]):
        if items.shape[2] == 1:  # the total stays in a register
            total = totals[i, 0]
            for j in range(items.shape[1]):
                if chosen is None or chosen[i, j, 0]:
                    total = totals.dtype.type(kernel(total, items[i, j, 0]))
            totals[i, 0] = total
            continue
        for j in range(items.shape[1]):
            for k in range(items.shape[2]):
                if chosen is None or chosen[i, j, k]:
                    totals[i, k] = totals.dtype.type(kernel(totals[i, k], items[i, j, k]))


def scan(kernel: Kernel, totals: Any, items: Any) -> None:
    """Fill in the running totals that follow each line's first."""
    for i in range(items.shape[0]):
        for j in range(1, items.shape[1]):
            for k in range(items.shape[2]):
                totals[i, j, k] = totals.dtype.type(kernel(totals[i, j - 1, k], items[i, j, k]))


def fold_runs(kernel: Kernel, totals: Any, items: Any, bounds: Any) -> None:
    """Combine the items between two bounds with a total, which holds the first of them."""
    for i in range(items.shape[0]):
        for run in range(totals.shape[1]):
            for j in range(bounds[run] + 1, bounds[run + 1]):
                for k in range(items.shape[2]):
                    totals[i, run, k] = totals.dtype.type(kernel(totals[i, run, k], items[i, j, k]))


def scatter(kernel: Kernel, target: Any, positions: Any, others: Any) -> None:
    """Update the item at each position in turn."""
    for i in range(len(positions)):
        old = target.flat[positions[i]]
        new = kernel(old) if others is None else kernel(old, others[i])
        target.flat[positions[i]] = target.dtype.type(new)
