"""Functions that between them use all of the language. Each takes `t`, which logs and passes on."""

PRELUDE = """
import asyncio, collections, gc, sys, types, warnings, weakref

class Manager:
    def __init__(self, t, swallows=False): self.t, self.swallows = t, swallows
    def __enter__(self): return self.t("enter")
    def __exit__(self, *details): return self.t((details[:2], sys.exception())) and self.swallows
    async def __aenter__(self): return self.__enter__()
    async def __aexit__(self, *details): return self.__exit__(*details)

def finish(coroutine):
    try: coroutine.send(None)
    except StopIteration as stop: return stop.value
"""

PROGRAMS = {
    "displays": "return {t(1): t(2), **t({3: 4}), t(1): 5}, {t(1), *t([2])}, [*t('ab'), t(3)]",
    "spread calls": "return t(dict)(*t([[(1, 2)]]), a=t(3), **t({'b': 4}), c=t(5)), max(0, *[1])",
    "repeated keyword": "dict(a=1, **{'a': 2}, b=t(3))",
    "not a mapping": "dict(**t(1))",
    "not iterable": "t(*1, k=t(2))",
    "method before arguments": "return t(1).missing(t(2))",
    "starred targets": "a, *b, (c, *d) = 1, 2, 3, 'xy'\nreturn a, b, c, d",
    "endless unpacking": "a, b = iter(int, 1)",
    "attributes": "o = Manager(t)\nt(o.t and o).a = 1 if 0 else t(1)\no.a += 2\ndel o.t, o.a\no.a",
    "deleting": "x = [1, 2, 3]\ndel x[t(0)], x[1:]\nt(x)\ndel x\nx",
    "deleting in a loop": "x = 1\nfor i in 1, 2:\n t(x)\n del x",
    "globals": "global g\ng = 1\ng += t(2)\nt(globals()['g'])\ndel g\ng",
    "cells": "def g():\n nonlocal x\n x += 1\n return 0\nx = 1\nreturn x + g() + x",
    "empty cell": "def g(): return x\ng()\nx = 1",
    "imports": "import os.path as p, os.path\nfrom os import sep as s\nt(s)\nfrom os import none",
    "comprehensions": """
        x = 5
        fs = [[lambda: x for x in range(n)] for n in (2, 3)]
        return x, [f[0]() for f in fs], {t(k): t(-k) for k in (1, 2) if (y := k)}, y, {*'a'}
    """,
    "lazy generator": "g = (t(x) * k for x in t([1, 2]))\nk = t(3)\nreturn list(g), g.__qualname__",
    "function": """
        @t(lambda f: f) if 0 else lambda f: t(f.__name__) and f
        def g(a: t(1), /, b=t(2), *c: t(3), d=t(4), **e) -> t(5):
            "Docs."
            return a, b, c, d, e
        return g(0, x=1), g.__doc__, g.__qualname__, g.__annotations__, g.__kwdefaults__
    """,
    "class": """
        x = y = "outer"
        class Base:
            def __init_subclass__(cls, k): t(k)
            def who(self): return "base"
        class C(Base, k=t(1)):
            "Docs."
            x = y
            __z: int = [x for _ in (1,)]
            if not x:
                never: str
            def who(self, __p=2): return super().who(), self.__z, __p, __class__.__name__, x
        return C().who(), C.x, C.__annotations__, C.__doc__, C.__qualname__, C.__module__
    """,
    "super without a class": "super()",
    "locals": "x, z = 1, 2\ng = lambda: z\ndel g\nreturn sorted(locals()), dir(), eval('x + z')",
    "caller": """
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            warnings.warn("w")
        def g(): return sys._getframe(1).f_lineno
        return seen[0].lineno, g(), collections.namedtuple("P", "x").__module__
    """,
    "handlers": """
        for kind in KeyError, OSError, None, ValueError:
            try:
                if kind: raise kind(1)
            except (t(KeyError), IndexError) as e: t((e, sys.exception()))
            except OSError: continue
            else: t("else")
            finally: t(("finally", sys.exception(), "e" in locals()))
    """,
    "context": """
        try: 1 / 0
        except Exception:
            try: [][0]
            except IndexError: pass
            t(sys.exception())
            raise KeyError
    """,
    "cause": "try: 1 / 0\nexcept Exception as e: raise KeyError from t(e)",
    "bare raise": "def g(): raise\ntry: 1 / 0\nexcept Exception: g()",
    "nothing to raise": "raise",
    "not an exception class": "try: 1 / 0\nexcept 3: pass",
    "unwritten result": "x = 1\ntry: x = 1 / 0\nexcept Exception: return x",
    "return given up": """
        try: return 1
        finally:
            for _ in 1,:
                try: return 2
                finally: break
    """,
    "groups": """
        try: raise ExceptionGroup("g", [KeyError(1), OSError(2), ValueError(3)])
        except* KeyError as e: t(e)
        except* OSError: raise
        except* ValueError: raise TypeError
    """,
    "with": """
        for i in range(3):
            with Manager(t, True) as a, Manager(t):
                if i == 0: continue
                if i == 1: 1 / 0
                return t(a)
    """,
    "not a manager": "with 1: pass",
    "match": """
        for x in 0, None, [1, 2, 3], (4, [5]), {"k": 6, "l": 7}, 8j, "s", sys.maxsize:
            match x:
                case 0 | None as y: t(y)
                case [a, [b]] | [a, *b] if t(a) > 1: t(b)
                case {"k": v, **rest}: t((v, rest))
                case complex(imag=v) | str(v): t(v)
                case sys.maxsize: t("value")
                case _: t((a, b))
    """,
    "generator": """
        def g():
            try: t((yield 1))
            except KeyError:
                yield sys.exception()
                t((yield from (2, 3)))
            finally: t("closed")
        it = g()
        return next(it), it.throw(KeyError(0)), sys.exception(), next(it), it.close()
    """,
    "stop inside a generator": "def g(): yield next(iter(()))\nlist(g())",
    "a loop lets go of its generator": """
        def g():
            try: yield 1
            finally: t("closed")
        for x in g():
            t("body")
            break
        try:
            for x in g(): 1 / 0
        except Exception: t("handler")
        for x in g(): return t("result")
    """,
    "a temporary goes at once": "return weakref.ref(Manager(t))()",
    "asynchronous": """
        async def numbers():
            for i in range(3): yield i
        async def g():
            async with Manager(t, True) as a:
                async for i in numbers():
                    t((a, i, [j async for j in numbers()]))
                else: 1 / 0
            return await anext(k async for k in numbers())
        return finish(g())
    """,
    "deep recursion": "def g(n): return n and g(n - 1)\nreturn g(700)",
    "endless recursion": """
        depth = 0
        def g():
            nonlocal depth
            try:
                depth += 1
                g()
            finally: depth -= 1
        try: g()
        except RecursionError: return depth
    """,
    "f-strings": "return f'{t(1)!r:>{t(5)}}{t(2.5):.0f}{t(3)=}'",
}

NEWER = {
    (3, 12): """
        def g[T: t(int), *Ts, **P](x: T, *y: *Ts): return T
        class C[U: (int, str)]:
            n = 1
            type Inner[V] = t((U, V, n))
        class D[__W](list[__W]): w = __W
        t(D.w)
        return g(0).__bound__, g.__type_params__, g.__annotations__, C.__orig_bases__, \
            C.Inner.__value__, C.__type_params__[0].__constraints__
    """,
    (3, 13): """
        type A[T = t(int), *Ts = *tuple[int]] = T
        class C:
            def m(self): self.a = 1
        return [each.__default__ for each in A.__type_params__], C.__static_attributes__
    """,
    (3, 14): """
        import annotationlib
        def g(x: Missing): pass
        try: 1 / 0
        except KeyError, ZeroDivisionError: pass
        return t"a{t(1)!r:>{t(2)}}b", annotationlib.get_annotations(g, format=4)
    """,
    (3, 15): """
        rows = [[1, 2], [3]]
        return [*r for r in rows], {*r for r in rows}, list(*r for r in rows), \
            {**{r[0]: 0} for r in rows}
    """,
}
