import itertools
import random
import re

import pytest

from hoopl.page.layout import lay_out


def points_along(path):
    x = y = 0
    for command, numbers in re.findall(r"([MVC])([-\d ]+)", path):
        values = list(map(int, numbers.split()))
        if command == "V":
            yield from ((x, y + (values[0] - y) * t / 8) for t in range(9))
            y = values[0]
            continue
        if command == "C":
            controls = [(x, y), *zip(values[::2], values[1::2], strict=True)]
            for t in (n / 8 for n in range(9)):
                weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
                yield tuple(
                    sum(w * point[axis] for w, point in zip(weights, controls, strict=True))
                    for axis in (0, 1)
                )
        x, y = values[-2:]


@pytest.mark.parametrize("seed", range(20))
def test_boxes_keep_apart_and_edges_join_them_without_crossing_any(seed):
    chance = random.Random(seed)
    count = chance.randint(1, 16)
    sizes = [(chance.randrange(60, 400, 2), chance.randint(20, 150)) for _ in range(count)]
    edges = [(chance.randrange(box), box) for box in range(1, count)]
    edges += [(chance.randrange(count), chance.randrange(count)) for _ in range(count // 2)]
    below = [(chance.randrange(count), chance.randrange(count)) for _ in range(seed % 3)]
    layout = lay_out(sizes, edges, below)
    boxes = [(x, y, x + w, y + h) for (x, y), (w, h) in zip(layout.corners, sizes, strict=True)]

    for a, b in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    for (source, target), path in zip(edges, layout.paths, strict=True):
        points = list(points_along(path))
        assert boxes[source][0] < points[0][0] < boxes[source][2]
        assert (points[0][1], points[-1][1]) == (boxes[source][3], boxes[target][1])
        for x, y in points:
            assert 0 <= x <= layout.width and 0 <= y <= layout.height
            assert not any(box[0] < x < box[2] and box[1] < y < box[3] for box in boxes)


def test_what_follows_a_loop_is_below_its_body():
    head, body, after = lay_out([(80, 20)] * 3, [(0, 1), (0, 2), (1, 0)], [(1, 2)]).corners
    assert head[1] < body[1] < after[1]
