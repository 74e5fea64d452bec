"""Random loops of the shapes that the optimiser rewrites, each close to where that is unsound.

Every variable keeps one type. `a` and `b` are vectors that may overlap, `c` holds indices and `g`
is a matrix. `n` is near their length, `m` is small and `big` is near an end of the ints. `t`, `k`
and `p` are Python ints, `w` is an `np.int64` and `x` is a float.
"""

from functools import partial

from tests.fuzz.values import ArraySpec
from tests.fuzz.vector_shapes import VectorShapes

HEADER = """
def bump(v, i):
    v[i] -= 1
    return int(i)


def main(a, b, c, g, n, m, big, x):
    t, k, p, w = big, 0, m, np.int64(big)
"""
FLOATS = ["float64", "float64", "float32"]
INTEGERS = ["int64", "int64", "int64", "int32", "int8", "uint8", "uint32", "uint64"]
LAYOUTS = ["plain"] * 14 + ["reversed", "strided", "repeated", "fortran", "read-only"]
RELATIONS = ["<", "<=", ">", ">=", "==", "!="]
SHAPES = [
    *["free"] * 5,
    *["speculated", "jammed", "diverging", "diverging", "searching", "updating"] * 3,
    *["halving", "pivoted", "flat", "branching", "at_the_ends", "counting_bits"],
    *["summed", "addends", "rows", "recurrent", "ring", "sieve", "calling"] * 2,
    *["long_sums", "congruential", "matching", "windowed", "windowed"] * 2,
]


def random_kernel(rng, shapes=None):
    """The source of a function `main`, of one of some shapes, and the specs of its arguments."""
    first = rng.choice(rng.choice([FLOATS, INTEGERS]))
    second = rng.choice([first, first, rng.choice(FLOATS + INTEGERS)])
    overlaps = rng.choice([None, 0]) if second == first or rng.random() < 0.2 else None
    specs = (
        ArraySpec(first, 1, rng.choice(LAYOUTS), None, is_tame=True),
        ArraySpec(second, 1, rng.choice(LAYOUTS), overlaps, is_tame=True),
        ArraySpec(rng.choice([*INTEGERS, *["int64"] * 8]), 1, "plain", None, is_tame=True),
        ArraySpec(first, 2, rng.choice(LAYOUTS), rng.choice([None, None, 0]), is_tame=True),
        *("length", "step", "far", "float"),
    )
    writer = _Writer(rng)
    getattr(writer, rng.choice(shapes or SHAPES))()
    writer.line("return t, k, p, w, x")
    return HEADER + "\n".join(writer.lines), specs


class _Writer(VectorShapes):
    def __init__(self, rng):
        self.rng, self.lines, self.counters, self.depth = rng, [], [], 1
        self.stop = "n"

    def pick(self, *choices):
        return self.rng.choice(choices)

    def chance(self, share):
        return self.rng.random() < share

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    def block(self, header, body):
        self.line(header)
        self.depth += 1
        body()
        self.depth -= 1

    # Expressions

    def atom(self):
        return self.pick(*self.counters * 6, "n", "m", "k", "p", "1", "2", "len(a)", "g.shape[1]")

    def integer(self, depth=1):
        if depth == 0 or self.chance(0.3):
            return self.atom()
        forms = ["{} + {}", "{} - {}"] * 5 + ["{} * {}", "{} // {}", "{} % {}", "{} & {}"]
        forms += ["{} | {}", "{} ^ {}", "min({}, {})", "max({}, {})", "abs({} - {})", "-{} - {}"]
        forms += ["{} >> ({} & 1)", "{} << 1", "{} ** 2", "n - 1 - {}", "({} + {}) % n"]
        right = self.pick(self.atom(), "1", "2")
        return f"({self.pick(*forms).format(self.integer(depth - 1), right)})"

    def index(self):
        i = self.counters[-1] if self.counters else "k"
        if self.chance(0.6):
            return self.pick(i, i, i, i, f"{i} - 1", f"{i} + 1", f"{i} + m", f"-{i}", "k")
        wrapped = f"np.{self.pick('int8', 'uint8', 'int64')}({i}) {self.pick(*'+-*')} {self.atom()}"
        near = f"({i} {self.pick(*'+-')} {self.atom()}) % {self.pick('n', 'len(a)', 'm')}"
        ring = f"({i} {self.pick(*'+-')} {self.pick(*'112')}) % ({self.stop})"
        return self.pick(
            self.integer(), self.integer(2), f"c[{i}]", "w", wrapped, near, near, ring, ring
        )

    def item(self):
        if self.chance(0.15):
            form = self.pick("g[{}, {}]", "g[{}, {}]", "g[{}][{}]", "g[{}, :][{}]", "g[{}, 1:][{}]")
            return form.format(self.pick(*self.counters[:-1] * 3, "0", "m"), self.index())
        return f"{self.pick(*'ab')}[{self.index()}]"

    def test(self):
        if self.chance(0.2):
            return f"{self.item()} {self.pick(*RELATIONS)} 3"
        return f"{self.integer()} {self.pick(*RELATIONS)} {self.atom()}"

    # Loops

    def loop(self, body, stop=None):
        name = f"i{len(self.lines)}"
        lengths = ["n", "n", "n - 1", "len(a)", "len(a) - 1", "len(b)", "min(len(a), len(b))"]
        low = self.pick("0", "0", "0", "1", "m", *self.counters)
        low = self.pick("-20", "-n", "-3") if self.chance(0.12) else low
        high = stop or self.pick(*lengths, *self.counters, "20")
        self.stop = high
        up, down, end = f"{low}, {high}", f"{high} - 1, {low} - 1", None
        ranges = [up] * 12 + [f"{up}, 2", f"{up}, m", f"{down}, -1", f"{down}, -3", f"{down}, -m"]
        ranges += [f"{up}, abs(m)", f"{down}, min(m, -1)"]
        if self.chance(0.6):
            header = f"for {name} in range({self.pick(*ranges)}):"
        elif self.chance(0.25):
            beside = self.pick(f"enumerate(a, {low})", "enumerate(b)", f"zip(range({up}), a)")
            header = f"for {name}, _ in {beside}:"
        else:
            start, test, end = self.pick(
                (low, f"{name} < {high} - 1", f"{name} += 1"),
                (low, f"{high} > {name}", f"{name} = 1 + {name}"),
                (low, f"not {name} + 1 >= {high}", f"{name} += 1"),
                (low, f"{name} <= {high} - 1", f"{name} += 2"),
                (low, f"{name} < {high} and {name} < len(b)", f"{name} += 1"),
                (low, f"{name} < {high}", f"{name} += max(m, 1)"),
                (low, f"{name} != {high} and {name} < 40", f"{name} += 1"),
                (low, "True", f"if ({name} := {name} + 1) >= {high}: break"),
                (f"{high} - 1", f"{name} >= {low}", f"{name} -= 1"),
            )
            self.line(f"{name} = {start}")
            header = f"while {test}:"
        self.counters.append(name)
        self.block(header, body)
        self.counters.pop()
        if end:
            self.line(f"    {end}")
        if self.chance(0.1):
            self.block("else:", self.statement)

    def free(self):
        self.loop(self.statements)

    def statements(self):
        for _ in range(self.pick(1, 1, 2, 2, 3) if len(self.lines) < 6 else 1):
            if len(self.counters) < 2 and self.chance(0.2):
                self.loop(self.statements, self.pick(None, "len(g)", "3"))
            elif self.depth < 4 and self.chance(0.2):
                self.block(f"if {self.test()}:", self.statement_or_jump)
            else:
                self.statement()

    def statement_or_jump(self):
        if self.chance(0.4):
            self.line(self.pick("break", "continue", "return t, k, p, w, x"))
        else:
            self.statement()

    def statement(self):
        i, target, source = self.integer(), self.item(), self.item()
        stores = [f"{target} += 1", f"{target} = {i}", f"{target} = {source} + {self.item()}"]
        sums = [f"t += {i}", f"t -= {i}", f"t += int({source})", f"t = big + {i}", "k += 1"]
        sums += ["k += m", "k -= 1", "w += 1", f"w -= {i}", f"t = big // 4 * {i}", f"p = {i}"]
        divisions = [f"x += {i} / {self.atom()}", f"p = 60 // {i}", f"x += math.sqrt({i})"]
        divisions += [f"x += ({i} & 63) / ({self.atom()} % 7)", f"p = abs({i}) // len(a)"]
        rebindings = ["a = a[1:]", "n -= 1", f"p = bump(b, {self.index()})", "b = b[::-1]"]
        self.line(self.pick(*stores * 5, *sums, *divisions * 2, *rebindings))

    def speculated(self):
        """Checks of data, which the loop's own stores may change."""

        def body():
            i = self.counters[-1]
            for _ in range(self.pick(1, 1, 2)):
                item = f"{self.pick(*'aaab')}[{self.pick(*[i] * 6, f'{i} - 1', f'{i} + 1', 'm')}]"
                forms = ["math.sqrt({}) - 2", "7.0 / float({}) - 1", "int({}) >> 1", "{}"]
                forms += ["float({}) * x", "math.sqrt(float({}) + x * x)", "math.sqrt({})"]
                store = f"{self.pick(*'bbba')}[{i}] = {self.pick(*forms).format(item)}"
                self.line(f"if {item} != 2: {store}" if self.chance(0.2) else store)
            if self.chance(0.2):
                self.line(self.pick("k += 1", "t += 1", "w += 1", f"p = {i}", "t += m"))

        self.loop(body)

    def summed(self):
        def body():
            i = self.counters[-1]
            for _ in range(self.pick(1, 1, 2)):
                addend = self.pick(*[f"int(c[{i}])"] * 6, f"int(a[{i}])", f"int(w ^ {i})", "big")
                update = f"{self.pick(*'ttp')} {self.pick('+=', '+=', '-=')} {addend}"
                self.line(f"if b[{i}] > 2: {update}" if self.chance(0.2) else update)
            if self.chance(0.2):
                self.line(self.pick("k += 1", "k += m", "w += 1", "p += big"))

        self.loop(body)

    def windowed(self):
        """Indices that are tested against the edges, or brought within them, not always well."""
        stop = self.pick("n", "n", "len(a)", "len(b)", "g.shape[1]")

        def use():
            forms = ["t += int(c[q])", "x += float(a[q])", "b[{0}] += a[q]", "a[{0}] = a[q] + 1"]
            forms += [
                "x += float(g[r, q])",
                "g[r, {0}] = a[q]",
                "k += 1",
                "w += int(c[q]) * k",
                "p = q",
            ]
            self.line(self.pick(*forms, "b[k] = a[q]").format(self.counters[0]))

        def body():
            i, offset = self.counters[0], self.pick(*self.counters[1:] * 5, "1", "1", "2", "m", "0")
            moving = self.pick(*[i] * 9, f"2 * {i}", f"{stop} - {i}", f"np.int8({i})", f"{i} + k")
            self.line(f"q = int({moving} {self.pick(*'+-')} {offset})")
            low = self.pick(*["0"] * 6, "1", "-1", "m", "big")
            high = self.pick(*[stop] * 6, f"{stop} - 1", f"{stop} + 1", "len(a)", "big")
            clamps = ["min(max(q, {0}), {1} - 1)", "max(min({1} - 1, q), {0})", "q % ({1})"]
            clamps += ["abs(q)", "q if q >= {0} else -q", "{0} if q < {0} else min(q, {1} - 1)"]
            steps = ["if q < {0}: q += {1}", "if q >= {1}: q -= {1}", "if q == {1}: q = {0}"]
            steps += ["if q < {0} or q >= {1}: continue", "if q >= {1}: break", "if r == 0: k += 1"]
            tests = ["{0} <= q < {1}", "q > {0}", "q == {0} or q == {1} - 1", "r > 0 and q != {0}"]
            tests += [
                f"q {self.pick(*RELATIONS)} {{{self.pick(0, 1)}}}",
                "q < {1} - 1 and a[q] > 2",
            ]
            for _ in range(self.pick(0, 1, 1, 2)):
                step = self.pick(*steps, *(f"q = {clamp}" for clamp in clamps))
                self.line(step.format(low, high))
            if self.chance(0.6):
                self.block(f"if {self.pick(*tests).format(low, high)}:", use)
                if self.chance(0.4):
                    self.block("else:", use)
            else:
                use()

        def window():
            i = self.counters[0]
            spans = ["range(-1, 2)", "range(-m, m + 1)", "range(m)", "range(2, -3, -2)"]
            spans += ["(-2, 0, 1)", "[1, -1]", "range(r - 1, r + 2)", "range(m, m - 3, -1)"]
            clamped = f"range(max({i} - m, 0) - {i}, min({i} + 2, {stop}) - {i})"
            self.counters.append("d")
            self.block(f"for {self.pick(*(f'd in {s}' for s in (*spans, clamped)), pairs)}:", body)
            self.counters.pop()

        pairs = "d, p in ((1, 0), (-1, 2), (0, -3))"
        row = partial(self.plain, self.pick(body, window), stop)
        self.block(f"for r in range({self.pick('len(g)', '1')}):", row)

    def pivoted(self):
        """Every iteration reads an item that one of them stores."""
        pivot = self.pick("m", "3", "n - 2", "i")
        self.line(f"for i in range({self.pick('len(g)', 'len(g)', 'm')}):")
        self.line(f"    p = {pivot}")
        self.line(f"    for j in range({self.pick('n', 'g.shape[1]', 'len(a) - 1')}):")
        forms = ["g[i, j] = min(g[i, j], g[i, p] + g[m, j])", "g[i, j] += g[i, p]", "a[j] -= a[p]"]
        self.line(f"        {self.pick(*forms, 'a[j] = a[p] + b[j]')}")

    def jammed(self):
        """A float sum for each iteration of an outer loop, which may depend on an earlier one."""
        kind = self.pick("float", "np.float32", "np.float64")

        def place(*more):
            i, j = self.counters[0], self.counters[-1]
            index = self.pick(i, i, j, j, j, "1", f"({i} + {j}) // 2", *more)
            return self.pick(
                *[f"a[{index}]"] * 3, f"g[0, {index}]", f"g[1][{index}]", *more and [f"b[{index}]"]
            )

        def item():
            return f"{kind}({place() if self.chance(0.9) else place('0')})"

        def plain_loop(body, *stops):
            if self.chance(0.15):
                return self.loop(body, self.pick(*stops))
            name, stop = f"i{len(self.lines)}", self.pick(*stops)
            ends = self.pick(stop, stop, f"1, {stop}", f"0, {stop}, 2", f"{stop} - 1, -1, -1")
            self.counters.append(name)
            self.block(f"for {name} in range({ends}):", body)
            self.counters.pop()

        def inner():
            i = self.counters[0]
            addend = f"{item()} * {self.pick(item(), item(), item(), 'q', 'q', i, i, 'p', 'x')}"
            if self.chance(0.15):
                self.line(f"if {self.pick(*self.counters)} != {self.pick('2', 'm')}: s *= 0.5")
            forms = [f"s += {addend}"] * 5 + [f"s = s * 0.5 - {addend}", f"q += {addend}"]
            forms += [f"b[{i}] += {addend}"] * 2 + [f"g[0, {self.pick(i, '1')}] -= {addend}"]
            self.line(self.pick(*forms))

        def outer():
            i = self.counters[0]
            self.line(f"s, q = {self.pick('0.0', '0.0', item())}, {self.pick('1.0', '0.5')}")
            if self.chance(0.2):
                self.line(f"p = {self.pick(i, 'm + 1')}")
            for _ in range(self.pick(1, 1, 1, 2)):
                body = inner if self.chance(0.8) else lambda: plain_loop(inner, "m")
                plain_loop(body, "n", "len(a)", "m", "n - 1")
            forms = [f"b[{i}{offset}] = s" for offset in ("", "", " + 1", " + m")]
            forms += [f"{place(f'{i} - 1', 'k')} = s + q", "x += float(s)"]
            forms += [f"if float(s) > x: x, k = float(s), {i}", "x += math.sqrt(s)", "k += 1"]
            forms += [f"b[{i}] = s / {divisor}" for divisor in ("m", "(n - 1)", "x", i)]
            for _ in range(self.pick(1, 1, 2)):
                self.line(self.pick(*forms, "if s > 40: break", "x += 1.0 / float(q - 1)"))

        plain_loop(outer, "n", "len(b)", "n - 1")

    def calling(self):
        """Calls of the C library, whose arguments may or may not need earlier iterations."""

        def call(depth):
            i = self.counters[-1]
            leaves = [f"float({self.near()})"] * 6 + [f"({i} * 0.3)", "y", "z", "x", "(m * 0.5)"]
            inner = call(depth - 1) if depth and self.chance(0.3) else self.pick(*leaves)
            forms = ["math.exp({} / 9)", "math.exp(-{})", "math.log({} + 2.5)", "math.sin({})"]
            forms += ["math.cos(1.0 / {})", "({} - 0.1) ** 2", "{} ** 3", "abs({}) ** 1.7"]
            forms += [
                "float(np.tanh({}))",
                "float(np.exp(np.float32({})))",
                "math.log({} ** 2 + 1)",
            ]
            return self.pick(*forms, "math.sin(math.sqrt({}))").format(inner)

        def statement():
            i = self.counters[-1]
            forms = [f"x += {call(1)}", f"y = {call(1)}", f"z = {call(0)}", f"b[{i}] = {call(1)}"]
            forms += [f"k += int({call(0)} + y ** 2 < 3)", f"x -= {call(0)} * z"]
            self.line(
                self.pick(*forms * 2, "y += 0.25", f"z = float({self.near()})", "y, z = z, y")
            )

        def body():
            for _ in range(self.pick(1, 2, 3, 4)):
                if self.chance(0.3):
                    test = self.pick(f"{self.near()} > 2", "y < z", f"{self.counters[-1]} % 3")
                    self.block(f"if {test}:", self.pick(*[statement] * 4, self.statement_or_jump))
                    if self.chance(0.3):
                        self.block("else:", statement)
                else:
                    statement()

        self.line("y, z = 0.5, 1.5")
        self.plain(body)
        self.line("x += y - z")

    def counting_bits(self):
        """Loops that count the bits of a number, and some that nearly do."""
        name = self.pick("t", "p", "w")
        step = self.pick(
            "{0} &= {0} - 1", "{0} >>= 1", "{0} //= 2", "{0} -= {0} & -{0}", "{0} >>= 2"
        )
        count = self.pick("k += 1", "k -= 1", "k += int({0} & 1)", "if {0} % 2: k ^= 1", "k += 2")
        test = self.pick("{0}", "{0} > 0", "{0} > 1", "{0} % 2 == 0", "{0} >= 1", "{0} > 2")
        self.line(f"k = {self.pick('0', 'big')}")
        self.line(f"while {test.format(name)}:")
        for text in self.rng.sample([step, count], 2):
            self.line(f"    {text.format(name)}")

    def flat(self):
        """A matrix kept in a vector."""

        def body():
            i, j = self.counters
            forms = [f"{i} * m + {j}", f"{j} * m + {i}", f"{i} * 3 - {j}", f"({i} + 1) * m + {j}"]
            self.line(f"{self.pick(*'ab')}[{self.pick(*forms, 'k')}] += a[{self.pick(*forms)}]")
            if self.chance(0.4):
                self.line(self.pick("k += 1", "t += 1", f"t -= {j}"))

        self.loop(lambda: self.loop(body, self.pick("m", "3", None)), self.pick("n // 3", "m"))

    def branching(self):
        """Small arms whose arithmetic may overflow."""

        def arm():
            forms = ["t = 3 * t + 1", "t //= 2", "t += m", "t = -t", "t -= big", "t = abs(t) - 1"]
            self.line(self.pick(*forms, "t <<= 1", "p = t + p", "w += t", "t = t * t"))

        def body():
            self.block(f"if {self.pick('t % 2', 't > p', 't & 2', self.test())}:", arm)
            if self.chance(0.7):
                self.block("else:", arm)
            if self.chance(0.5):
                self.line(self.pick("t ^= p", "t = (t + p) % big", "p = (p - t) % n"))

        self.loop(body)

    def at_the_ends(self):
        """A counter that starts near an end of the ints."""
        sign, relation = self.pick(("+", "<"), ("-", ">"))
        step = self.pick("1", "1", "2", "7", "m", str(2**61))
        stop = self.pick(f"big {sign} n", f"{sign}{2**63 - 1}", f"big {sign} 20")
        if is_for := self.chance(0.6):
            self.line(f"for i in range(big, {stop}, {sign}{step}):")
        else:
            self.line("i = big")
            self.line(f"while i {relation}{self.pick('', '=')} {stop}:")
        for _ in range(self.pick(1, 2)):
            forms = ["a[i - big] += 1", "b[big - i] += 1", "p = i + m", "k += 1", "p = i - 1"]
            self.line(f"    {self.pick(*forms, 'a[i % n] += 1', 'w += i', 'x += i / 3', 't -= i')}")
        if not is_for:
            self.line(f"    i {sign}= {step}")
