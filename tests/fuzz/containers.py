"""Random programs over lists, dicts and sets that alias one another, nest and are passed on."""

PRELUDE = """
def push(items, item):
    for _ in range(1):
        items.append(item)
    return items
def pick(first, second, n):
    while n > 2:
        n -= 2
    return first if n > 1 else second
"""
LISTS, KEYS = ("xs", "ys", "zs"), ("0", "1", "n % 3", "len(xs)")


class _Writer:
    def __init__(self, rng):
        self.choose, self.rng = rng.choice, rng

    def number(self, depth=2):
        if not depth:
            return self.choose(["n", "1", "2", "-1"])
        items, inner, key = self.items(depth - 1), self.number(depth - 1), self.choose(KEYS)
        return self.choose([
            inner, f"len({items})", f"sum({items})", f"{items}[{self.choose(KEYS[:2])} - 1]",
            f"counts.get({key}, {inner})", f"({inner} + {self.number(depth - 1)}) % 7",
            f"int({inner} in {self.choose([items, 'seen', 'counts'])})",
            f"len(text + str({inner}))", f"max({items}, default=0)",
        ])  # fmt: skip

    def items(self, depth=2):
        name = self.choose(LISTS)
        if not depth:
            return name
        inner, number = self.items(depth - 1), self.number(depth - 1)
        return self.choose([
            name, name, "rows[-1]", "rows[0]", f"{inner}[1:]", f"[{number}]", "[]", "sorted(seen)",
            f"({inner} + {name})[:6]", f"push({inner}, {number})", f"pick({inner}, {name}, n)",
            f"[v + 1 for v in {inner} if v != n]",
            f"groups.setdefault({self.choose(KEYS)}, {name})",
            f"({name} if n % 2 else {inner})", "list(counts.values())", f"({name}, {inner})[n % 2]",
        ])  # fmt: skip

    def statement(self, depth):
        name, items, number = self.choose(LISTS), self.items(), self.number()
        simple = [
            f"{name} = {items}", f"{items}.append({number})", f"rows.append({items})",
            f"n = {number}", f"{name}[:1] = {items}[:2]", f"counts[{number} % 4] = n",
            f"seen.add({number} % 5)", f"seen.discard({number})", f"{name} += {items}[:2]",
            f"if {name}: n = {name}.pop()", f"if {name}: {name}[-1] = {number}",
            f"{items}.reverse()",
            f"rows[0] = {items}", f"text += str({number})", "was, text = text, text + 'x'",
        ]  # fmt: skip
        if not depth or self.rng.random() < 0.7:
            return [self.choose(simple)]
        over = self.choose([items, f"reversed({items})", "counts", "range(3)"])
        head = self.choose([f"if {number} > 1:", f"for n in {over}:"])
        # A loop may run over a list that its body lengthens.
        bound = ["steps += 1", "if steps > 30: break"] if head.startswith("for") else []
        return [head, *(f"    {line}" for line in (*bound, *self.block(depth - 1, 3)))]

    def block(self, depth, most):
        return [line for _ in range(self.rng.randint(1, most)) for line in self.statement(depth)]


def random_container_program(rng):
    """The source of a module whose last function takes two lists of ints, a dict and an int."""
    start = ["zs, seen, groups, text, was, steps = [], set(), {}, str(n), '', 0", "rows = [zs]"]
    end = "return n, xs, zs, rows, groups, sorted(seen), text, was, xs is ys, rows[0] is zs"
    body = (f"    {line}\n" for line in (*start, *_Writer(rng).block(2, 8), end))
    return f"{PRELUDE}def main(xs, ys, counts, n):\n{''.join(body)}"


CASES = [
    lambda: ([3, 1, 2], [5], {0: 4}, 1),
    lambda: (shared := [2, 0], shared, {1: 1, 2: 2}, 2),
    lambda: ([], [], {}, 3),
]
