"""Random programs in which generators and methods work on instances that alias one another.

The methods, the generators and the function that calls them are all random. A generator is run to
its end, or is stepped, sent to, thrown into, closed or dropped, and a log shows what ran and when.
"""

import random

import hooplc
from tests.fuzz.grammars import StatementWriter, choices, indented
from tests.typeinfer.snippets import define

PRELUDE = """
from dataclasses import dataclass, field
class Fault(Exception):
    pass
@dataclass(eq=False, slots={slots})
class Cell:
    n: int
    x: float = 0.5
    link: object = None
    items: list = field(default_factory=list)
    def __add__(self, other):
        return Cell((self.n + other.n) % 11, self.x - other.x, other)
    def __len__(self):
        return self.n % 3
    def __iter__(self):
        yield self.n
        yield from self.items[:3]
    @property
    def twice(self):
        return 2 * self.n
    @twice.setter
    def twice(self, n):
        self.n = n // 2
    def weight(self):
        return self.n
class Heavy(Cell):
    def __init__(self, n):
        super().__init__(n, 1.0)
    def weight(self):
        return super().weight() + len(self.items)
    def __iadd__(self, other):
        self.link = other
        return self
def shown(cell, depth=3):
    if cell is None or not depth:
        return None
    return type(cell).__name__, cell.n, cell.x, cell.items, shown(cell.link, depth - 1)
"""

LEAVES = {"n": "n;0;1;2;3", "cell": "a;b", "items": "range(n % 4);[n, 1];a"}
EXPRESSIONS = {
    "n": """<cell>.n;<cell>.twice;<cell>.weight();len(<cell>);(<n> + <n>) % 7;6 // <n>
        int(<cell> is <cell>);int(<cell>.link is None);int(not <cell>);int(<cell>.x)
        int(isinstance(<cell>, Heavy));<cell>.items[<n>];sum(<items>) % 7;max(<items>, default=0)
        len(list(<items>));next(iter(<items>), 5);int(<n> in <items>);<call>""",
    "cell": """<cell>.link;(<cell>.link or <cell>);Cell(<n>);Cell(<n>, link=<cell>);Heavy(<n>)
        (<cell> + <cell>);(<cell> if <n> else <cell>);[<cell>, <cell>][n % 2]""",
    "items": "<cell>;<cell>.items[:];(v + n for v in <items> if v != 2);<generator>;<generator>",
}
STATEMENTS = """n = <n> % 11;a = <cell>;b = <cell>;a, b = b, a;a += <cell>;<cell>.n = <n> % 11
    <cell>.x += <n> / 4;<cell>.link = <cell>;<cell>.link = None;<cell>.twice = <n> % 11
    <cell>.items.append(<n>);<cell>.items = <cell>.items;<cell>.items = [<n>];log.append(<n>)
    log.append(<n>);if <n> > 3: raise Fault(n)"""
YIELDS = """yield <n>;yield <n>;yield from <items>;log.append(int((yield <n>) is None))
    if <n> > 2: return <n>"""
STEPS = """held = <generator>;log.append(next(held));log.append(next(held, -1));held.close()
    log.append(int(held.send(7)));log.append(int(held.throw(Fault(1))));log += list(held)[:4]"""
CAUGHT = "Fault", "ZeroDivisionError", "(Fault, IndexError, AttributeError)"


class _Writer(StatementWriter):
    """A function may call only those before it, so that each ends."""

    def __init__(self, rng):
        super().__init__(rng)
        self.callees = {"call": ["n"], "generator": ["iter([n])"]}

    def expressions(self, sort, depth):
        if sort in self.callees:
            return self.callees[sort][-2:], 0
        is_leaf = depth <= 0 or self.rng.random() < 0.5
        return choices((LEAVES if is_leaf else EXPRESSIONS)[sort]), depth - 1

    def compound(self, depth):
        rng, body = self.rng, self.block(depth, 2)
        if rng.random() < 0.25:
            return [self.filled("if <n> > 1:"), *body]
        if rng.random() < 0.5:
            return [self.filled("for n in <items>:"), *body, self.filled("    if <n> > 4: break")]
        if rng.random() < 0.5:
            return ["try:", *body, f"except {rng.choice(CAUGHT)}:", *self.block(depth, 2)]
        # When a dropped generator is closed is the collector's affair, so this must not show.
        return ["try:", *body, "finally:", "    closings[0] += 1"]

    def function(self, name, sort):
        self.statements = choices(STATEMENTS) + choices(YIELDS) * 3 * (sort == "generator")
        last = "    yield n" if sort == "generator" else "    return n"
        lines = [f"def {name}(a, b, n, log, closings):", *self.block(2, 3), last]
        self.callees[sort].append(f"{name}(<cell>, <cell>, <n>, log, closings)")
        return lines

    def main(self):
        self.statements = choices(STATEMENTS) + choices(STEPS) * 2
        lines = ["def main(a, n, log, closings, errors):", "    b = Cell(n, items=[4])"]
        lines.append(self.filled("    held = <generator>"))
        for _ in range(self.rng.randint(2, 5)):
            lines += ["    try:", *indented(self.block(1, 2))]
            lines += ["    except Exception as error:", "        errors.append(type(error))"]
        return [*lines, "    return n, a, b, a is b"]


def random_instance_program(rng):
    """The source of a module whose last function takes a `Cell`, an int and three lists."""
    writer, sorts = _Writer(rng), ["generator", *rng.choices(["call", "generator"], k=2)]
    functions = [writer.function(f"f{at}", sort) for at, sort in enumerate(sorts)]
    lines = (line for function in (*functions, writer.main()) for line in function)
    return PRELUDE.format(slots=rng.random() < 0.3) + "\n".join(lines)


def _outcome(function, names, n):
    cell, shown = names["Cell"], names["shown"]
    given, log, closings, errors = cell(2, 1.5, cell(5, items=[0]), [1, 2]), [0], [0], [Exception]
    number, *cells, is_same = function(given, n, log, closings, errors)
    return repr((number, [*map(shown, (given, *cells))], is_same, log, closings, errors))


def check_instance_seed(seed):
    """Compare with CPython, in a way that the seed picks. Gives the calls, and the rules used."""
    source = random_instance_program(random.Random(seed))
    ways = {"verify": True}, {"backend": "interpreter"}, {"verify": True}, {"fuel": 7 * seed % 400}
    function, options = define(source), ways[seed % len(ways)]
    compiled = hooplc.jit(function, **options)
    for n in range(4):
        got, want = (_outcome(each, function.__globals__, n) for each in (compiled, function))
        assert got == want, f"n = {n}, {options}\n{source}\n got {got}\nwant {want}"
    compilations = compiled._compilations.values()
    return 4, {rewrite.rule for each in compilations for rewrite in each.rewrites}
