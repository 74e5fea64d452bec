"""Placing the boxes and edges of a control-flow graph, in layers from the top down.

An edge gets a lane in each layer that it passes, and changes course only in the gaps between
layers, so it never crosses a box. What follows a loop is placed below the whole loop.
"""

from bisect import bisect_left
from collections.abc import Hashable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

GAP_BETWEEN_LAYERS = 36
GAP_IN_LAYER = 20
MARGIN = 24
_SWEEPS = 12
_PULL_OF_A_LANE = 8
"""Lanes hold together more tightly than boxes do, which keeps long edges straight."""

Edge = tuple[int, int]


class Layout(NamedTuple):
    """Where the boxes and edges go, in pixels."""

    width: int
    height: int
    corners: list[tuple[int, int]]
    """The top left of each box."""
    paths: list[str]
    """For each edge, in SVG's notation."""


def lay_out(
    sizes: Sequence[tuple[int, int]], edges: Sequence[Edge], below: Sequence[Edge] = ()
) -> Layout:
    """Place boxes that are numbered in reverse postorder.

    In each pair of `below`, the second goes lower.
    """
    if not sizes:
        return Layout(2 * MARGIN, 2 * MARGIN, [], [])
    depths = _depths(len(sizes), [edge for edge in edges if edge[0] < edge[1]], list(below))
    layers: list[list[Hashable]] = [[] for _ in range(max(depths) + 1)]
    widths: dict[Hashable, int] = {}
    above: dict[Hashable, list[Hashable]] = {}
    under: dict[Hashable, list[Hashable]] = {}

    def add(item: Hashable, depth: int, width: int) -> None:
        if item not in widths:
            widths[item], above[item], under[item] = width, [], []
            layers[depth].append(item)

    for box, (width, _height) in enumerate(sizes):
        add(box, depths[box], width)

    def link(upper: Hashable, lower: Hashable) -> None:
        if lower not in under[upper]:
            under[upper].append(lower)
            above[lower].append(upper)

    routes = []
    for source, target in edges:
        top, bottom = depths[source], depths[target]
        is_back = bottom <= top
        routes.append(range(bottom, top + 1) if is_back else range(top + 1, bottom))
        # Edges to one box share lanes, so an edge ends at the first lane that is already there.
        chain: list[Hashable] = [] if is_back else [source]
        for depth in reversed(routes[-1]) if is_back else routes[-1]:
            chain.append(lane := (target, is_back, depth))
            if lane in widths:
                break
            add(lane, depth, 0)
        else:
            chain += [] if is_back else [target]
        for upper, lower in pairwise(reversed(chain) if is_back else chain):
            link(upper, lower)

    _order(layers, above)
    for upper, lower in below:  # these line up too, though no edge joins them
        above[lower].append(upper)
    centres = _centres(layers, widths, above, under)
    left = min(centres[item] - width / 2 for item, width in widths.items()) - MARGIN
    xs = {item: round(centre - left) for item, centre in centres.items()}
    tops = [MARGIN]
    for layer in layers:
        height = max((sizes[item][1] for item in layer if isinstance(item, int)), default=0)
        tops.append(tops[-1] + height + GAP_BETWEEN_LAYERS)

    paths = []
    targets: dict[int, set[int]] = {}
    for source, target in edges:
        targets.setdefault(source, set()).add(target)
    bends = _bends(xs)
    for (source, target), passed in zip(edges, routes, strict=True):
        is_back = depths[target] <= depths[source]
        turns = bends.get((target, is_back), [])
        within = turns[bisect_left(turns, passed.start) : bisect_left(turns, passed.stop)]
        stops = [(xs[target, is_back, at], at) for at in (*passed[:1], *within, *passed[-1:])]
        shift = 0
        if len(targets[source]) > 1:  # the two sides of a branch part at once
            aim = stops[-1 if is_back else 0][0] if stops else xs[target]
            shift = round(max(-1, min(1, (aim - xs[source]) / 60)) * min(sizes[source][0] / 4, 30))
        start = xs[source] + shift, tops[depths[source]] + sizes[source][1]
        paths.append(_path(start, depths[source], stops, xs[target], depths[target], tops))
    corners = [(xs[box] - size[0] // 2, tops[depths[box]]) for box, size in enumerate(sizes)]
    right = max(xs[item] + width // 2 for item, width in widths.items())
    return Layout(right + MARGIN, tops[-1], corners, paths)


def _bends(xs: Mapping[Hashable, int]) -> dict[tuple[int, bool], list[int]]:
    """For the lanes to each box, the layers on either side of each change of course."""
    bends: dict[tuple[int, bool], set[int]] = {}
    for item, x in xs.items():
        if isinstance(item, tuple):
            target, is_back, depth = item
            if xs.get((target, is_back, depth + 1), x) != x:
                bends.setdefault((target, is_back), set()).update((depth, depth + 1))
    return {lanes: sorted(layers) for lanes, layers in bends.items()}


def _depths(count: int, forward: list[Edge], below: list[Edge]) -> list[int]:
    before: dict[int, set[int]] = {box: set() for box in range(count)}
    for upper, lower in (*forward, *below):
        before[lower].add(upper)
    try:
        order = list(TopologicalSorter(before).static_order())
    except CycleError:
        return _depths(count, forward, [])
    depths = [0] * count
    for box in order:
        depths[box] = max((depths[upper] + 1 for upper in before[box]), default=0)
    return depths


def _order(layers: list[list[Hashable]], above: Mapping[Hashable, list[Hashable]]) -> None:
    """Each item goes under those that lead to it. A loop's way back hugs the loop on the left."""
    places: dict[Hashable, float] = {}
    for layer in layers:
        for item in layer:
            if uppers := above[item]:
                places[item] = sum(places[upper] for upper in uppers) / len(uppers)
            elif isinstance(item, tuple):
                places[item] = places[item[0]] - 0.01
            else:
                places[item] = len(layer)
        layer.sort(key=places.__getitem__)
        places.update((item, index) for index, item in enumerate(layer))


def _centres(
    layers: list[list[Hashable]],
    widths: Mapping[Hashable, int],
    above: Mapping[Hashable, list[Hashable]],
    under: Mapping[Hashable, list[Hashable]],
) -> dict[Hashable, float]:
    centres: dict[Hashable, float] = dict.fromkeys(widths, 0.0)
    for sweep in range(_SWEEPS):
        for layer in reversed(layers) if sweep % 2 else layers:
            wishes = []
            for item in layer:
                pulls = [
                    (centres[other], _pull(widths[item], widths[other]))
                    for other in (*above[item], *under[item])
                ]
                weight = sum(pull for _, pull in pulls)
                wish = sum(x * pull for x, pull in pulls) / weight if pulls else None
                wishes.append((wish, weight))
            centres.update(zip(layer, _packed(wishes, [widths[i] for i in layer]), strict=True))
    return centres


def _pull(one_width: int, other_width: int) -> float:
    if one_width and other_width:
        return _PULL_OF_A_LANE / 2
    return 0.1 if one_width or other_width else _PULL_OF_A_LANE


def _packed(wishes: list[tuple[float | None, float]], widths: list[int]) -> list[float]:
    """The centres nearest to the weighted wishes that keep the order and leave room.

    Neighbours that would overlap move as one run, to the mean of their wishes.
    """
    offsets = [0.0]
    for one, other in pairwise(widths):
        offsets.append(offsets[-1] + (one + other) / 2 + GAP_IN_LAYER)
    runs: list[tuple[float, float, int]] = []
    for (wish, weight), offset in zip(wishes, offsets, strict=True):
        mean, weight, count = (wish or 0.0) - offset, weight or 1e-6, 1
        while runs and runs[-1][0] > mean:
            other_mean, other_weight, other_count = runs.pop()
            mean = (mean * weight + other_mean * other_weight) / (weight + other_weight)
            weight, count = weight + other_weight, count + other_count
        runs.append((mean, weight, count))
    starts = [mean for mean, _weight, count in runs for _ in range(count)]
    return [start + offset for start, offset in zip(starts, offsets, strict=True)]


def _path(
    start: tuple[int, int],
    depth: int,
    lanes: list[tuple[int, int]],
    end: int,
    end_depth: int,
    tops: list[int],
) -> str:
    gap, half = GAP_BETWEEN_LAYERS, GAP_BETWEEN_LAYERS // 2
    x, foot = start[0], tops[depth + 1] - gap
    parts = [f"M{x} {start[1]}V{foot}"]
    if end_depth > depth:
        for to, layer in (*lanes, (end, end_depth)):
            top = tops[layer]
            if to != x:
                parts.append(f"V{top - gap}C{x} {top - half} {to} {top - half} {to} {top - 6}")
            x = to
        return "".join([*parts, f"V{tops[end_depth]}"])
    parts.append(f"C{x} {foot + half} {lanes[-1][0]} {foot + half} {lanes[-1][0]} {foot}")
    for (to, layer), (x, _) in reversed(list(pairwise(lanes))):
        top = tops[layer + 1]
        if to != x:
            parts.append(f"V{top}C{x} {top - half} {to} {top - half} {to} {top - gap}")
    x, top = lanes[0][0], tops[end_depth]
    parts.append(f"V{top - 6}C{x} {top - gap + 8} {end} {top - gap + 8} {end} {top - 6}V{top}")
    return "".join(parts)
