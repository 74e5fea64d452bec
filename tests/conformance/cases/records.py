"""Arrays of records."""

import numpy as np

PARTICLE = np.dtype([("id", np.int32), ("position", np.float64), ("speed", ">f4")])
STAR = np.dtype([("name", "U4"), ("place", float, 3), ("light", [("red", "u1"), ("blue", "u1")])])
KNOWN = np.array([(1, 0.5, 2.0)], PARTICLE)


def move_particles(particles, dt):
    for particle in particles:
        particle["position"] += particle["speed"] * dt
    fast = particles[particles["speed"] > KNOWN[0]["position"]]
    return particles["id"][np.argmax(particles["position"])], fast.tolist(), particles.tolist()


def build_records(n, first):
    records = np.zeros(n, dtype=PARTICLE)
    for i in range(n):
        records[i] = (first + i, 0.5 * i, -1.0)
    records["speed"][1:] *= 2.0
    records[0], records[-1] = records[-1], records[0]
    ordered = np.sort(records, order="position")
    ordered["id"] = 7
    return records[::-1].tolist(), ordered.tolist(), ordered.shape, records[1].item()


def brighten(stars, column):
    brightest = stars[0, column]
    for star in stars[:, column]:
        star["light"]["red"] += 100
        star["place"][1:] = star["light"]["blue"]
        if star["light"]["red"] > brightest["light"]["red"]:
            brightest = star
    return str(brightest["name"]), stars["place"].sum(axis=2), brightest == stars[0, 0]


def drift(table):
    for i in range(len(table)):
        table[i].position += table.speed[i]
    table.id = 3
    return table[1:].position, type(table[1:]), type(table[0]), table.tolist()


def _particles():
    return np.array([(7, 0.0, 4.0), (8, 1.0, -1.0), (9, 1.5, 0.25)], dtype=PARTICLE)


def _read_only():
    particles = _particles()
    particles.flags.writeable = False
    return particles


def _stars():
    rows = [[("vega", (1, 2, 3), (200, 5))], [("mira", (4, 5, 6), (50, 9))]]
    return np.array(rows, STAR)


SAME = {
    move_particles: [
        lambda: (_particles(), 0.5),
        lambda: (_particles()[::-2], 0.25),
        lambda: (_read_only(), 1.0),
    ],
    build_records: [(3, 0), (0, 0), (2, 2**40)],
    brighten: [lambda: (_stars(), 0), lambda: (_stars(), 1)],
    drift: [lambda: (_particles().view(np.recarray),)],
}

OVERFLOWS = {}

REFUSED = {}
