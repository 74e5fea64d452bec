"""Random programs that should compile.

Each variable in scope has a sample value, and the type of an expression is found by evaluating
it on those. So the generator knows nothing of promotion, and shares no fault with the compiler.
"""

import math
import random
import warnings
from typing import NamedTuple

import numpy as np

from tests.fuzz.kernels import random_kernel
from tests.fuzz.library_calls import random_library_calls
from tests.fuzz.values import COINS, DTYPES, EDGE_INTS, LAYOUTS, RNG, ArraySpec, seed_sources

PRELUDE = "import math\nimport random\nimport numpy as np\nfrom tests.fuzz.values import RNG\n"
PRELUDE += "from tests.fuzz.values import COINS\n"
HELD = {"b": [False, True], "i": [0, 1, -3, 100], "u": [0, 1, 100], "f": [0.0, -0.0, 0.5, -2.0]}
"""By the kind of a NumPy type, Python's constants that join it."""
OPERATORS = ["+", "-", "*"] * 4 + ["//", "%", "/", "&", "|", "^", ">>", "<<"]
RELATIONS = ["<", "<=", ">", ">=", "==", "!="]
CAUGHT = ["IndexError", "ValueError", "(ZeroDivisionError, LookupError, ValueError)"]
FUNCTIONS = [
    *("abs", "int", "float", "bool", "round", "math.floor", "math.sqrt", "math.exp", "math.sin"),
    *("math.isnan", "np.int64", "np.uint8", "np.int32", "np.float32", "np.float64", "np.sqrt"),
    "np.float16",
]
DRAWS = [
    *("np.random.random()", "np.random.normal(1, {})", "np.random.randint({})", "random.gauss()"),
    *("RNG.random()", "RNG.integers(-2, {})", "RNG.poisson({})", "random.randint(0, {})"),
]


class Program(NamedTuple):
    source: str
    """A module whose function `main` is the one to call."""
    specs: tuple
    is_exact: bool = False
    """Whether it stores only scalars, so that its arrays must be CPython's to the bit."""


def library_program(rng):
    source, specs = random_library_calls(rng)
    return Program(PRELUDE + source, specs)


def random_program(rng):
    if rng.random() < 0.5:
        source, specs = random_kernel(rng)
        return Program(PRELUDE + source, specs, is_exact=True)
    specs = ["int", "int", *(rng.choice(["float", "bool", *DTYPES]) for _ in range(2))]
    for _ in range(rng.choice([0, 1, 2, 2, 3])):
        earlier = [i for i, spec in enumerate(specs) if isinstance(spec, ArraySpec)]
        overlaps = rng.choice(earlier) if earlier and rng.random() > 0.6 else None
        dtype = rng.choice(DTYPES) if overlaps is None else specs[overlaps].dtype
        ndim, layout = rng.choice([1, 1, 1, 2]), rng.choice(LAYOUTS)
        if overlaps is not None and "swapped" in (layout, specs[overlaps].layout):
            layout = specs[overlaps].layout  # the byte order comes with the memory
        specs.append(ArraySpec(dtype, ndim, layout, overlaps))
    writer = _Writer(rng)
    writer.function("main", [_sample(spec) for spec in specs], rng.randint(1, 4))
    return Program(PRELUDE + "\n".join(writer.definitions), tuple(specs))


def _sample(spec):
    if isinstance(spec, ArraySpec):
        dtype = np.dtype(getattr(np, spec.dtype))
        return np.ones(
            (6,) * spec.ndim, dtype.newbyteorder() if spec.layout == "swapped" else dtype
        )
    return eval(spec, vars(np) | {"bool": bool})(2)


def _kind(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim
    return type(value)


def _is_supported(value):
    return isinstance(value, (int, float, np.generic, np.ndarray))


class _Writer:
    def __init__(self, rng):
        self.rng, self.definitions, self.names = rng, [], 0
        self.room = rng.randint(3, 7)
        """Statements left before no more blocks are opened. Many small programs find more."""
        self.globals = {"math": math, "np": np, "random": random, "RNG": RNG}
        self.globals["COINS"] = np.ones_like(COINS)  # so samples have the usual member's type
        self.draws, self.joins = rng.random() < 0.25, rng.random() < 0.5
        seed_sources(0)
        self.scope, self.lines, self.counters, self.depth, self.nesting = {}, [], [], 0, 0

    def function(self, name, samples, statements):
        outer = self.scope, self.lines, self.counters, self.depth
        self.scope = {self.fresh("p"): sample for sample in samples}
        self.lines, self.counters, self.depth = [f"\n\ndef {name}({', '.join(self.scope)}):"], [], 1
        self.nesting += 1
        for _ in range(statements):
            self.statement()
        if name == "main":
            # A last draw from each source shows one that was lost or repeated.
            last = ["np.random.normal()", "RNG.random()", "random.gauss()"] if self.draws else []
            self.line(f"return {', '.join([*list(self.scope)[-5:], *last])}")
        else:
            if (value := self.evaluate(result := self.scalar(2))) is None:  # this time's draw
                result, value = "1", 1
            self.line(f"return {result}")
            sample = self.tamed(value)
            # The stand-in has the helper's result type, and none of its loops or stores.
            self.globals[name] = lambda *_: sample
        self.definitions.append("\n".join(self.lines))
        self.nesting -= 1
        self.scope, self.lines, self.counters, self.depth = outer

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def line(self, text):
        self.lines.append("    " * self.depth + text)

    def evaluate(self, text):
        """None if the text is no good as an expression."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                value = eval(text, self.globals, dict(self.scope))
        except Exception:
            return None
        return value if _is_supported(value) else None

    def valid(self, make, otherwise, accept=lambda value: True):
        for _ in range(4):
            if (value := self.evaluate(text := make())) is not None and accept(value):
                return text
        return otherwise

    def variables(self, accept):
        return [name for name, value in self.scope.items() if accept(value)]

    def arrays(self):
        return self.variables(lambda value: isinstance(value, np.ndarray))

    # Expressions

    def small_int(self):
        """What loops and indices are made of, and so what range analysis has to get right."""
        rng, ints = self.rng, self.variables(lambda value: type(value) is int)
        choices = [
            str(rng.randint(-2, 6)),
            *self.counters * 3,
            *([rng.choice(ints)] if ints else []),
        ]
        if arrays := self.arrays():
            choices += [f"len({rng.choice(arrays)})", f"{rng.choice(arrays)}.shape[-1]"]
        first, second = rng.choice(choices), rng.choice(choices)
        forms = ["{0}"] * 5 + ["{0} + 1", "{0} - 1", "{0} - 1", "{0} - {1}", "{0} + {1}", "-{0}"]
        forms += ["2 * {0}", "{0} // 2", "{0} % 3", "{0} * 2 + {1}", "min({0}, {1})", "{0} & 3"]
        return rng.choice([*forms, "max({0}, {1})", "{0} - 1 - {1}"]).format(first, second)

    def index(self, array):
        def one(axis):
            if self.counters and self.rng.random() > 0.4:
                return self.rng.choice(self.counters) + self.rng.choice(
                    ["", "", "", " - 1", " + 1"]
                )
            wrapped = f"({self.small_int()}) % {array}.shape[{axis}]"
            return self.rng.choice([self.small_int(), wrapped, "0", "-1"])

        return f"{array}[{', '.join(map(one, range(self.scope[array].ndim)))}]"

    def leaf(self):
        """Some are unions: a NumPy number that may be one of Python's, or any that may be None."""
        rng, text = self.rng, self.plain_leaf()
        if not self.joins or rng.random() < 0.5:
            return text
        coin, constants = rng.randrange(len(COINS)), self.constants_for(self.evaluate(text))
        if constants and rng.random() < 0.9:
            return f"({text} if COINS[{coin}] else {rng.choice(constants)})"
        return f"({text} if COINS[{coin}] else None)" if rng.random() < 0.1 else text

    def constants_for(self, value):
        return HELD.get(value.dtype.kind) if isinstance(value, np.generic) else None

    def plain_leaf(self):
        rng, draw = self.rng, self.rng.random()
        if self.draws and rng.random() < 0.3:
            return rng.choice(DRAWS).format(self.small_int())
        if draw < 0.5 and (names := self.variables(np.isscalar)):
            return rng.choice(names)
        if draw < 0.75 and (arrays := self.arrays()):
            item = self.index(array := rng.choice(arrays))
            return (
                item
                if self.evaluate(item) is not None
                else f"{array}[{'0, ' * self.scope[array].ndim}]"
            )
        return (
            f"({rng.choice([0, 1, 2, 3, 7, -1, -5, 300, 0.5, -2.0, 0.1, rng.choice(EDGE_INTS)])})"
        )

    def scalar(self, depth, accept=lambda value: True, otherwise="1"):
        return self.valid(
            lambda: self.any_scalar(depth), otherwise, lambda v: np.isscalar(v) and accept(v)
        )

    def any_scalar(self, depth):
        rng = self.rng
        if depth == 0 or (form := rng.randint(0, 15)) == 0:
            return self.leaf()
        left = self.scalar(depth - 1)
        kind = type(self.evaluate(left))
        if form < 9:
            operator = rng.choice(OPERATORS)
            right = f"({self.scalar(0)} % 9)" if operator == "<<" else self.scalar(depth - 1)
            return f"({left} {operator} {right})"
        if form < 11:
            return f"{rng.choice(FUNCTIONS)}({left})"
        if form == 11:
            return rng.choice(["(-{})", "(~{})", "(not {})", "({} ** 2)", "({} ** 3)"]).format(left)
        if form == 12:
            return f"({left} {rng.choice(RELATIONS)} {self.scalar(depth - 1)})"
        if form == 13:
            alike = self.scalar(depth - 1, lambda value: type(value) is kind, left)
            forms = [
                "min({}, {})",
                "max({}, {})",
                "({} or {})",
                "({} and {})",
                "({} if {c} else {})",
            ]
            return rng.choice(forms).format(left, alike, c=self.condition())
        if form == 14 and self.arrays():
            whole = self.array(1)
            # A float sum may be rounded otherwise, and either zero may win a tie.
            is_exact = self.evaluate(whole).dtype.kind != "f"
            return f"({whole}.{rng.choice(['min', 'max', *['sum'] * 2 * is_exact])}() + 0)"
        return self.call(left) if self.nesting < 3 and len(self.definitions) < 2 else left

    def call(self, first):
        arguments = [first, *self.rng.sample(list(self.scope), min(2, len(self.scope)))]
        values = list(map(self.evaluate, arguments))
        if values[0] is None:  # it fails on this time's draw
            return first
        samples = list(map(self.tamed, values))
        name = self.fresh("helper")
        self.function(name, samples, self.rng.randint(0, 1))
        return f"{name}({', '.join(arguments)})"

    def tamed(self, value):
        """A sample of the same type on which few operations fail."""
        if isinstance(value, np.ndarray):
            return np.ones((6,) * value.ndim, value.dtype)
        return type(value)(2)

    def condition(self):
        rng = self.rng
        operand = rng.choice([self.small_int, self.small_int, lambda: self.scalar(1)])
        test = f"{operand()} {rng.choice(RELATIONS)} {operand()}"
        forms = ["{0}"] * 4 + ["not {0}", "{0} and {1}", "{0} or {1}", "0 <= {1} < {2}", "{1}"]
        text = rng.choice(forms).format(test, operand(), operand())
        return text if self.evaluate(text) is not None else "True"

    def view(self):
        array = self.rng.choice(self.arrays())
        bounds = [
            ":",
            ":",
            "1:",
            ":-1",
            "::-1",
            "::2",
            f"{self.small_int()}:",
            f":{self.small_int()}",
        ]
        axes = [self.rng.choice(bounds) for _ in range(self.scope[array].ndim)]
        if len(axes) == 2 and self.rng.random() > 0.6:
            axes[self.rng.randint(0, 1)] = self.rng.choice([*self.counters, "0", "-1"])
        return self.rng.choice([array, f"{array}[{', '.join(axes)}]"] * 4 + [f"{array}.T"])

    def array(self, depth):
        def make():
            if depth == 0 or self.rng.random() < 0.25:
                return self.view()
            left = self.array(depth - 1)
            right = self.rng.choice([lambda: self.array(depth - 1), lambda: self.scalar(0)])()
            operator = self.rng.choice([*OPERATORS[:-2], "<", "=="])
            forms = ["({0} {2} {1})"] * 4 + ["({1} {2} {0})", "(-{0})", "abs({0})", "{0}.copy()"]
            forms += ["np.zeros_like({0})", "np.cumsum({0} > 0)", "np.where({0} > 1, {0}, {0} + 1)"]
            return self.rng.choice(forms).format(left, right, operator)

        return self.valid(make, self.arrays()[0], lambda value: isinstance(value, np.ndarray))

    # Statements

    def statement(self):
        kinds = [self.assignment] * 3 + [self.update] * 3
        self.room -= 1
        may_nest = self.depth < 4 and self.room > 0
        if may_nest:
            kinds += [self.branch, *[self.range_loop] * 6, self.while_loop, *[self.attempt] * 2]
        if self.arrays():
            kinds += [self.store] * 4 + [self.array_assignment, self.slice_assignment]
            kinds += [self.array_loop] * may_nest
        if self.joins and self.variables(self.constants_for):
            kinds += [self.reset] * 3
        if self.counters:
            kinds.append(self.jump)
        self.rng.choice(kinds)()

    def block(self, header, counter=None, **bound):
        self.line(header)
        outer = dict(self.scope), self.counters
        self.scope |= bound
        self.counters = [*self.counters, counter] if counter else self.counters
        self.depth += 1
        for _ in range(self.rng.randint(1, 2 + (self.room > 2))):
            self.statement()
        self.depth -= 1
        self.scope, self.counters = outer

    def assign(self, text):
        """To a variable that has this type already, so that every join resolves, or a new one."""
        if (value := self.evaluate(text)) is None:  # it fails on the samples
            text, value = "0", 0
        alike = self.variables(lambda other: _kind(other) == _kind(value))
        name = self.rng.choice(alike) if alike and self.rng.random() > 0.4 else self.fresh("v")
        self.line(f"{name} = {text}")
        self.scope[name] = self.tamed(value)

    def assignment(self):
        self.assign(self.rng.choice([self.scalar(2), self.valid(self.small_int, "0")]))

    def reset(self):
        name = self.rng.choice(self.variables(self.constants_for))
        self.line(f"if not COINS[{self.rng.randrange(len(COINS))}]:")
        self.line(f"    {name} = {self.rng.choice(self.constants_for(self.scope[name]))}")

    def array_assignment(self):
        self.assign(self.array(2))

    def update(self):
        name, operator = (
            self.rng.choice(self.variables(np.isscalar)),
            self.rng.choice(OPERATORS[:-1]),
        )
        operand = self.scalar(2)
        if type(self.evaluate(f"{name} {operator} {operand}")) is type(self.scope[name]):
            self.line(f"{name} {operator}= {operand}")
        else:
            self.assign(operand)

    def store(self):
        target = self.index(self.rng.choice(self.arrays()))
        self.line(f"{target} {self.rng.choice(['=', '=', '+=', '*='])} {self.scalar(2)}")

    def slice_assignment(self):
        target = self.valid(self.view, self.arrays()[0], lambda value: np.ndim(value) > 0)
        source = self.rng.choice([self.array(1), self.array(2), self.scalar(1)])
        # C leaves a float that does not fit an integer undefined, and NumPy's loops differ on it.
        if np.asarray(self.evaluate(source)).dtype.kind == "f" != self.evaluate(target).dtype.kind:
            source = f"({source} > 1)"
        self.line(f"{target}[...] {self.rng.choice(['=', '=', '+=', '*='])} {source}")

    def branch(self):
        self.block(f"if {self.condition()}:")
        if self.rng.random() > 0.5:
            self.block("else:")

    def attempt(self):
        """It catches no `OverflowError`, by which the reference tells of leaving 64 bits."""
        rng, ints = self.rng, self.variables(lambda value: type(value) is int)
        self.block("try:")
        handlers = rng.sample(CAUGHT, rng.choice([1, 1, 1, 2, 0] if ints else [1]))
        for caught in handlers:
            self.block(f"except {caught}{rng.choice(['', ' as error'])}:")
            if rng.random() < 0.15:
                self.line(f"    {rng.choice(['raise', 'raise IndexError(2) from None'])}")
        if handlers and rng.random() < 0.3:
            self.block("else:")
        if ints and (not handlers or rng.random() < 0.3):
            self.line("finally:")
            self.line(f"    {rng.choice(ints)} ^= {rng.randint(1, 3)}")

    def jump(self):
        self.line(f"if {self.condition()}:")
        self.line(f"    {self.rng.choice(['break', 'continue', 'raise ValueError(1)'])}")

    def range_loop(self):
        first, second, name = self.small_int(), self.small_int(), self.fresh("i")
        if self.arrays() and self.rng.random() > 0.4:
            second = f"len({self.rng.choice(self.arrays())}){self.rng.choice(['', '', ' - 1'])}"
        forms = ["range({1})"] * 4 + ["range(1, {1})", "range({0}, {1})", "range({0}, {1}, 2)"]
        forms += ["range({1} - 1, -1, -1)", "range({1}, {0}, -3)", "range({0}, {0} + 3)"]
        forms += ["range({0}, {1}, {2})", "reversed(range({1}))"]
        loop = self.rng.choice(forms).format(first, second, self.small_int())
        self.block(f"for {name} in {loop}:", name, **{name: 2})

    def while_loop(self):
        name, bound = self.fresh("k"), self.small_int()
        self.line(f"{name} = {self.small_int()}")
        self.scope[name] = 2
        is_rising = self.rng.random() > 0.3
        self.block(
            f"while {name} {self.rng.choice(['<', '<='] if is_rising else ['>', '>='])} {bound}:",
            name,
        )
        self.line(f"    {name} {'+=' if is_rising else '-='} {self.rng.choice([1, 1, 2])}")

    def array_loop(self):
        whole, counter, item = self.array(0), self.fresh("i"), self.fresh("x")
        sample = self.tamed(self.tamed(self.evaluate(whole))[0])
        header = f"for {counter}, {item} in enumerate({whole}):"
        self.block(header, counter, **{counter: 2, item: sample})
