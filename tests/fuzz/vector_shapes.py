"""The shapes of loop that run in lanes, share rows or are split, for the writer in `kernels`."""


class VectorShapes:
    def plain(self, body, *stops):
        """A loop that is likely to be counted, and to stay within its arrays."""
        if self.chance(0.15):
            return self.loop(body)
        name, stop = f"i{len(self.lines)}", self.pick(*stops or ("n", "len(a)", "len(a) - 1"))
        ends = self.pick(stop, stop, f"1, {stop}", f"{stop} - 1, -1, -1", f"{stop} - 1, 0, -1")
        self.counters.append(name)
        self.block(f"for {name} in range({ends}):", body)
        self.counters.pop()

    def near(self, *more):
        i = self.counters[-1]
        index = self.pick(*[i] * 8, f"{i} - 1", f"{i} + 1", "m", f"{i} // 2", f"c[{i}]", *more)
        return self.pick(*[f"a[{index}]"] * 4, f"b[{index}]", f"g[0, {index}]", f"g[1][{index}]")

    def diverging(self):
        """An inner loop that runs for as long as its data says, and then stores or raises."""

        def step():
            forms = ["u = u // 2 if u % 2 == 0 else 3 * u + 1", "u, v = v, u % (v + 1)", "u //= 3"]
            forms += ["u, v = u - 1, v * 3 - u", "u, v = u >> 1, v + (u & 5)", "u -= 2", "v *= u"]
            forms += ["s = s * s + x / (v + 1)", "s = 0.5 * (s + u / s)", "s = math.sqrt(s + v)"]
            forms += ["s += float(a[u % n])", "v = int(c[v])", "s -= float(a[q])", "v += int(s)"]
            forms += ["u, v = divmod(u * 7 + big % 4, m + 9)", "v = (v << u % 4) % 1009", "k += 1"]
            forms += ["v = min(v, u) - m", "s = s**2 - 1.0", "t += u & 3", "v = v * v % (n + 7)"]
            forms += [
                "w -= v",
                "t += big // 9",
                "v = (v + big // 2**33) * (u + 2**30) % 1000003",
                "p = 5",
            ]
            self.line(self.pick(*forms, f"s += float(a[q + {self.counters[-1]}])"))

        def inner():
            for _ in range(self.pick(1, 2, 2, 3)):
                if self.chance(0.3):
                    self.block(f"if {self.pick('u % 3', 's > 2.0', 'v > u', 'q == m')}:", jump)
                else:
                    step()

        def jump():
            if self.chance(0.6):
                step()
            else:
                self.line(self.pick("break", "break", "v = -1; break", "return t, k, u, w, s"))

        def outer():
            i = self.counters[-1]
            if self.chance(0.2):
                self.line(f"if {self.near()} == 3: {self.pick('continue', 'break', 'k += 1')}")
            starts = [i, i, f"{i} + m", f"int({self.near()})", f"int(c[{i}])", "p", f"big - {i}"]
            self.line(f"u, v, q = {self.pick(*starts)}, {self.pick('0', '1', 'n', i)}, 0")
            self.line(f"s = {self.pick('1.0', f'float({self.near()})', f'{i} / 9')}")
            for _ in range(self.pick(1, 1, 1, 2)):
                if self.chance(0.3):
                    stop = self.pick("m", "12", f"{i} % 5", "n // 4", f"n - {i}")
                    self.block(f"for q in range({stop}):", inner)
                else:
                    test = self.pick("u > 1", "u", "abs(s) < 9.0", "v < u", "u != v")
                    self.block(f"while {test} and (q := q + 1) < 11:", inner)
            forms = [f"b[{i}] = q", f"{self.near()} = v", "t += v", "k = max(k, q)", "x += s"]
            forms += [f"if u > p: p, k = u, {i}", "if v == 4: break", "c[q] += 1", "p = 9 // u"]
            for _ in range(self.pick(1, 1, 2)):
                self.line(self.pick(*forms))

        self.plain(outer)

    def addends(self):
        """Slow arithmetic, whose results are added in order."""

        def body():
            i, item = self.counters[-1], f"float({self.near()})"
            forms = [f"1.0 / math.sqrt({item} + {i})", f"math.sqrt({item}) / ({i} + m)"]
            forms += [f"{item} ** 2 / (1.5 + {i})", f"({i} * 7 + m) % (n + 1) / ({item} - 3.0)"]
            update = f"x {self.pick('+=', '-=')} {self.pick(*forms)}"
            self.line(f"if {self.test()}: {update}" if self.chance(0.3) else update)
            if self.chance(0.4):
                self.line(self.pick(f"{self.near()} = x", "t += 1", "if x > 9.0: break"))

        self.plain(body)

    def long_sums(self):
        """Totals that go on through several passes, with powers among their addends."""

        def term():
            item = self.pick(*[f"float({self.near()})"] * 3, f"({self.counters[-1]} * 0.37)")
            forms = ["{} * 0.1", "{} * 0.1", "({} - 0.1) ** 2", "0.3 * ({} / 7) ** 3", "{} * y"]
            return self.pick(*forms, "(1.5 - ({} * 0.7) ** 2) / y", "{}").format(item)

        def body():
            for _ in range(self.pick(1, 1, 2)):
                forms = [f"x += {term()}", f"x -= {term()} - {term()}", f"x = {term()} + x - y"]
                forms += [f"t += int({self.near()}) * m", f"k += {term()} < {term()}", "w += m"]
                update = self.pick(*forms, *forms[:3], "z = x", f"{self.near()} = 3")
                self.line(f"if {self.near()} > 2: {update}" if self.chance(0.25) else update)

        self.line(f"x, y, z = x + {self.pick('0.0', '70.0', '-5000.0', '2.0**52')}, m * 0.3, 0.0")
        self.block("for _ in range(3):", lambda: self.plain(body))
        self.line("p = int(z > x)")

    def congruential(self):
        """A generator or a hash, whose constants may be too large to compose."""
        state = self.pick("t", "k", "p", "w")
        reductions = ["% 2**32", "& 0x7FFFFFFF", "% 1000003", "% (n + 9)", "% m", "% big", "& 250"]
        reduction = self.pick(*reductions, *reductions[:4])

        def body():
            for _ in range(self.pick(1, 1, 1, 2)):
                factor = self.pick("31", "1103515245", "m", "n", "big", "2**40", "1", "i")
                addend = self.pick(
                    "12345", "m", "big", "0", "i", "i - 90", "int(c[i % n])", "i * big"
                )
                forms = ["{0} * {1} + {2}"] * 4 + ["{2} + {1} * {0}", "({0} + {2}) * {1}"]
                self.line(
                    f"{state} = ({self.pick(*forms).format(state, factor, addend)}) {reduction}"
                )
                if self.chance(0.4):
                    self.line(
                        self.pick(f"x += {state} / 9", f"if {state} & 4: q += 1", f"u = {state}")
                    )

        self.line(f"q, u = 0, {state}")
        self.block(f"for i in range({self.pick('n + 70', '130')}):", body)
        self.line("x += q + u % 1000")

    def matching(self):
        """A pattern is tried at each place."""
        self.line(f"for i in range({self.pick('n - m', 'n', 'len(a) - 3')}):")
        self.line(f"    for q in range({self.pick('m', 'm + 1', '3', 'len(b)')}):")
        self.line(f"        if a[i + q] {self.pick('!=', '!=', '<')} b[q]: break")
        self.line(f"    else: {self.pick('k += 1', 'p = i', 'c[i] = 0', 'return t, i, p, w, x')}")

    def searching(self):
        """Most iterations change nothing, or only move an item."""

        def body():
            i, item = self.counters[-1], self.near()
            tests = [
                f"{item} > 7",
                f"{item} == {self.near()}",
                f"{i} * {i} > 30 * n",
                f"{item} < m",
            ]
            leave = self.pick("break", f"k = {i}; break", "return t, k, p, w, x")
            forms = [f"if {self.pick(*tests)}: {leave}", f"x = max(x, float({item}))"]
            forms += [f"if int({item}) < p: p, k = int({item}), {i}", f"if a[{i}] > a[k]: k = {i}"]
            forms += [f"if b[0] < a[{i}]: b[0] = a[{i}]", f"if n % ({i} + m) == 7: {leave}"]
            self.line(self.pick(*forms, forms[0]))
            if self.chance(0.4):
                self.line(self.pick(f"a[{i} + 1] = a[{i}]", f"b[{i}] = {item}", "t += 1", *forms))

        self.plain(body)

    def updating(self):
        """Each item is replaced by something made of itself and its neighbours."""

        def body():
            i, other = self.counters[-1], self.near(f"{self.counters[-1]} - m", "n - 1")
            alike = other.replace("b[", "a[")  # `max` takes one type
            forms = [f"a[{i}] = max(a[{i}], {alike} + 1)", f"a[{i}] += a[{i} - m]"]
            forms += [f"if {other} < a[{i}]: a[{i}] = {other}", f"a[{i}] = a[{i} - 1]"]
            forms += [
                f"b[{i}] = int({other}) % {self.pick('7', 'm')}",
                f"b[{i}] = ({i} + big) // 3",
            ]
            for _ in range(self.pick(1, 1, 2)):
                self.line(
                    self.pick(*forms, *forms[:3], f"b[{i}] = a[{i} - m] if {i} >= m else a[{i}]")
                )

        self.plain(body)

    def rows(self):
        """Every iteration of an outer loop updates one row."""

        def inner():
            k, j = self.counters
            factors = [f"b[{k}]", f"b[{j}]", f"g[1, {j}]", f"g[0][{k}]", f"c[{j}]", "m", k]
            for _ in range(self.pick(1, 1, 2)):
                row = self.pick(*[f"a[{j}]"] * 5, f"g[0, {j}]", f"b[{j}]", f"a[{j} + {k} % 2]")
                value = f"{self.pick(*factors, f'a[{k}]')} * {self.pick(*factors, 'w')}"
                self.line(self.pick(*[f"{row} += {value}"] * 3, f"{row} = {value} - {row}"))
            if self.chance(0.15):
                self.line(self.pick(f"w += {j}", f"p = {k}", f"b[{k}] = 2"))

        def outer():
            self.plain(inner, "n", "len(a)", "m")
            if self.chance(0.2):
                self.line(self.pick("k += 1", "a[1] = 0", "b[1] += 1"))

        def product():
            self.line(f"for i in range({self.pick('2', '5', '9', 'm + 3')}):")
            self.line(f"    for q in range({self.pick('3', '6', '9', 'm + 2')}):")
            self.line(f"        for j in range({self.pick('m + 1', 'n // 9')}):")
            row = self.pick("i * (n // 9)", "i * (n // 9)", "i * m")
            matrix = self.pick("b[q * m + j]", "b[q + j]", "g[1, q * 2 + j]", "a[q + j]")
            self.line(f"            a[{row} + j] += {self.pick('c[i + q]', 'b[i]')} * {matrix}")

        product() if self.chance(0.3) else self.plain(outer, "n // 3", "len(b) // 2")

    def recurrent(self):
        """Each iteration loads what the one before it stored, unless something else intervenes."""

        def body():
            i = self.counters[-1]
            for _ in range(self.pick(1, 1, 2)):
                form = self.pick("a[{}]", "a[{}]", "b[{}]", "g[1, {}]", "g[0][{}]")
                last = self.pick(*[f"{i} - 1"] * 4, f"{i} + 1", "1")
                new, old = form.format("1" if last == "1" else i), form.format(last)
                values = [f"{old} + {self.near()}", f"min({old}, {new}, {old} - {old})", old]
                store = f"{new} = {self.pick(*values)}"
                if self.chance(0.3):
                    self.line(f"if {self.near()} > 3: {store}")
                    self.line(self.pick(f"else: {new} = {old} + 1", "k += 1"))
                else:
                    self.line(store)
            if self.chance(0.2):
                self.line(f"{self.near()} = 2")

        self.plain(body)

    def ring(self):
        """Neighbours that wrap round."""
        size = self.pick("n", "len(a)")

        def body():
            i = self.counters[-1]
            near = [f"a[({i} {self.pick(*'+-')} {self.pick(*'112')}) % {size}]" for _ in range(2)]
            forms = ["b[{i}] = {} + {}", "{} -= {}", "w += {i} * int({} > {})", "if {} > 3: {} = 1"]
            self.line(self.pick(*forms).format(*near, i=i))

        self.plain(body, size)

    def sieve(self):
        """An inner loop that is empty from some iteration on, or for some in the middle."""

        def body():
            i = self.counters[-1]
            self.line(f"if a[{i}] {self.pick('> 0', '!= 3')}:")
            self.line(f"    {self.pick('k += 1', 't += 1', f'p = {i}')}")
            start = self.pick(
                f"{i} * {i}", f"{i} ** 2", f"({i} - 9) * ({i} - 9)", f"{i} * ({i} + m)"
            )
            self.line(f"    for q in range({start}, n{self.pick('', f', {i}', ', 3', ', m')}):")
            self.line(f"        {self.pick('a[q] = 0', 'b[q] += 1', 'k += q')}")

        self.plain(body)

    def halving(self):
        """A binary search, whose bounds may be outside the array."""
        self.line(
            f"k, p = {self.pick('0', '0', 'm', '-n', 'big')}, {self.pick('n', 'len(a)', 'big')}"
        )
        self.line("while k < p:")
        self.line(f"    t = {self.pick('(k + p) // 2', '(k + p) >> 1', 'k + (p - k) // 2')}")
        if self.chance(0.3):
            self.line("    if a[t] == 4: break")
        self.line(f"    if {self.pick('a[t]', 'g[1, t]', 'b[t - 1]')} < m + 2: k = t + 1")
        self.line(f"    else: p = {self.pick('t', 't - 1')}")
