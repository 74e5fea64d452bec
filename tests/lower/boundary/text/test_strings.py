"""The native operations on strings give what CPython's do, in every width of character."""

import itertools
import sys

import pytest

import hooplc
from tests.support import difference, outcome
from tests.typeinfer.snippets import define

TEXTS = ["", "a", "Z", "7", " ", "ß", "ÿ", "²", "Ω", "😀", "\0", "\ud800", "ab", "aé", "Ωa", "a😀b"]
TEXTS += ["042", "-7", " 1_0", "9" * 18, "٣", "abab"]
INDICES = [-5, -1, 0, 1, 3, 300, 0x10FFFF, 0x110000, -(2**63), 2**63 - 1]


def check(expressions, *operands):
    """One compilation has all the expressions, of a list of strings and a list of others."""
    arms = "".join(
        f" r{i} = ({each}) if case == {i} else None\n" for i, each in enumerate(expressions)
    )
    results = ", ".join(f"r{i}" for i in range(len(expressions)))
    function = define(f"def use(case, ss, xs):\n s, x = ss[0], xs[0]\n{arms} return {results}")
    compiled = hooplc.jit(function, verify=True)
    for case, s, x in itertools.product(range(len(expressions)), *operands):
        got, want = (outcome(each, (case, [s], [x]))[0] for each in (compiled, function))
        assert not difference(got, want), f"{expressions[case]} of {s!r} and {x!r}: {got!r}"
        assert not isinstance(want, Exception) or str(got) == str(want) or abs(x) > 2**62


def test_one_string():
    methods = "isalnum isdigit isspace isupper isidentifier lower upper swapcase casefold strip"
    expressions = [f"s.{name}()" for name in methods.split()]
    expressions += ["ord(s)", "int(s)", "s == 'Ω'", "'a' <= s", "s in 'aéΩ'", "s not in ''"]
    check([*expressions, "[c for c in s]", "f'<{s}{s!r}{s:>3}>'", "str(s)"], TEXTS, [0])


def test_two_strings():
    expressions = ["s == x", "s != x", "s < x", "s >= x", "x in s", "s + x", "f'{s}{x}'"]
    expressions += ["s.startswith(x)", "s.endswith(x, 0, -1)", "s.find(x, 1)", "s.rfind(x)"]
    check([*expressions, "s.join([x, x])", "s.count(x)"], TEXTS, TEXTS)


def test_a_string_and_an_int():
    expressions = ["s[x]", "s[x:]", "s[1:x]", "s[x::-1]", "chr(x)", "str(x)", "f'{s}{x}{x:+,}'"]
    check([*expressions, "s.startswith('b', x)"], TEXTS[8:16], INDICES)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="most of these strings are immortal")
def test_no_reference_is_gained_or_lost():
    @hooplc.jit
    def handle(texts):
        text = texts[0]
        return [c.upper() for c in text], text[:], f"{text}", f"{text}{text}", text.split("-")

    text = "".join(["a-", "Ω"])
    watched = text, "a", "A", ""
    handle([text])
    before = list(map(sys.getrefcount, watched))
    for _ in range(50):
        handle([text])
    assert list(map(sys.getrefcount, watched)) == before


def test_cached_code_finds_the_characters_of_its_own_process(folder):
    script = """
        import sys, hooplc
        @hooplc.jit(cache=True)
        def second(text):
            return [text][0][1].upper()
        print(second(b"a\\xce\\xa9".decode()) == chr(0x3A9), "typeinfer" in sys.modules)
    """
    assert [folder.output_of(script) for _ in range(2)] == ["True True", "True False"]
