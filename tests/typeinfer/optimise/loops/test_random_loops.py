"""Random loops whose indices and sums come close to their limits, against CPython."""

import random

import numpy as np
import pytest

import hooplc
from tests.support import difference, fresh, outcome
from tests.typeinfer.optimise.loops.traps import in_sixty_four_bits
from tests.typeinfer.snippets import define

LIMIT = 2**63


class Writer:
    def __init__(self, seed):
        self.pick = (source := random.Random(seed)).choice
        self.chance = lambda share: source.random() < share
        self.lines = ["def loops(a, b, g, n, m, big):", "    t = big", "    k = 0", "    x = n"]
        self.block(1, [], loops=self.pick([1, 1, 2]))
        self.lines.append("    return t, k, x")

    def atom(self, counters):
        return self.pick([*counters * 5, "n", "m", "k", "x", "1", "2", "len(a)", "g.shape[1]"])

    def integer(self, counters, depth=1):
        if depth == 0 or self.chance(0.35):
            return self.atom(counters)
        left, right = self.integer(counters, depth - 1), self.pick([self.atom(counters), "1", "2"])
        forms = ["({} + {})", "({} - {})"] * 4 + [
            f"({{}} {op} {{}})" for op in ["*", "//", "%", "&", "|", "^"]
        ]
        forms += ["min({}, {})", "max({}, {})", "abs({} - {})", "(-{} - {})", "({} >> 1)"]
        return self.pick(forms).format(left, right)

    def test(self, counters):
        relation = self.pick(["<", "<=", ">", ">=", "==", "!="])
        return f"{self.integer(counters)} {relation} {self.atom(counters)}"

    def statement(self, counters):
        i, j = (self.integer(counters, self.pick([1, 1, 2])) for _ in range(2))
        stores = [f"a[{i}] += 1", f"b[{i}] = {j}", f"a[{i}] = b[{j}]", f"g[{i}, {j}] += 1"]
        sums = [f"t += {i}", f"t -= {i}", f"t += int(b[{i}])", f"t = big + {i}", "k += 1", "k += m"]
        others = [f"x = {i}", f"a[0] = int(60 / {i})", "a = a[1:]", f"t = big // 4 * {i}"]
        return self.pick(stores * 3 + sums + others)

    def block(self, depth, counters, loops=0):
        indent = "    " * depth
        for _ in range(loops or self.pick([1, 2, 2, 3])):
            if loops or (len(counters) < 3 and depth < 4 and self.chance(0.25)):
                self.loop(depth, counters)
            elif depth < 5 and self.chance(0.25):
                self.lines.append(f"{indent}if {self.test(counters)}:")
                self.block(depth + 1, counters)
                if self.chance(0.15):
                    self.lines.append(f"{indent}    break")
                elif self.chance(0.4):
                    self.lines.append(f"{indent}else:")
                    self.block(depth + 1, counters)
            else:
                self.lines.append(indent + self.statement(counters))

    def loop(self, depth, counters):
        indent, name = "    " * depth, f"i{len(counters)}"
        low = self.pick(["0", "0", "1", "m", *counters])
        high = self.pick(["n", "n", "n - 1", "len(a)", "len(b) - 1", "6", *counters])
        up, down = f"{low}, {high}", f"{high}, {low}"
        ranges = [up] * 4 + [f"{up}, 2", f"{up}, m", f"{down}, -1", f"{down}, -3", f"{down}, -m"]
        if self.chance(0.8):
            self.lines.append(f"{indent}for {name} in range({self.pick(ranges)}):")
            self.block(depth + 1, [*counters, name])
            return
        start, test, step = self.pick([
            (low, f"< {high}", "+= 1"), (low, f"<= {high}", "+= 2"), (high, f">= {low}", "-= 1"),
        ])  # fmt: skip
        self.lines += [f"{indent}{name} = {start}", f"{indent}while {name} {test}:"]
        self.block(depth + 1, [*counters, name])
        self.lines.append(f"{indent}    {name} {step}")


def arguments(source):
    def size():
        return source.choice([0, 5, 6, 7, 8, 40, 40, 40])

    a, g = np.arange(size()), np.zeros((size(), size()), np.int64)
    b = np.arange(size()).astype(np.int8)
    big = source.choice([0, 0, LIMIT - 1 - source.randrange(40), source.randrange(40) - LIMIT])
    return a, b, g, source.choice([0, 1, 5, 6, 7]), source.choice([-1, 0, 1, 1, 2, 3]), big


def check(seed, **options):
    text = "\n".join(Writer(seed).lines)
    reference = in_sixty_four_bits(text)
    compiled, source = hooplc.jit(define(text), verify=True, **options), random.Random(seed)
    for _ in range(15):
        case = arguments(source)
        got, want = (outcome(f, fresh(case)) for f in (compiled, reference))
        fault = difference(got, want, exact_arrays=True)
        assert not fault, f"{text}\n{case}: {fault}"


@pytest.mark.parametrize("seed", range(20))
def test_no_needed_check_is_removed(seed):
    check(seed, backend="interpreter")


@pytest.mark.parametrize("seed", range(40, 45))
def test_native_code_agrees(seed):
    check(seed)
