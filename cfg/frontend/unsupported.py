"""Constructs that are refused: what each is called, and what to write instead."""

import ast
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR

from cfg.frontend import syntax
from cfg.frontend.context import Context
from cfg.frontend.source import Source
from cfg.ir.values import Opaque

_OUTSIDE = "do this outside the compiled function"
_FILL = "allocate an array and fill it in a `for` loop"
_RETURN = "return the new value instead"

_CONSTRUCTS = {
    "List": ("a list", "use a tuple, or an array such as `np.array([...])`"),
    "Dict": ("a dict", "use arrays or tuples"),
    "Set": ("a set", "use a tuple or an array"),
    "ListComp": ("a list comprehension", _FILL),
    "SetComp": ("a set comprehension", _FILL),
    "DictComp": ("a dict comprehension", _FILL),
    "GeneratorExp": ("a generator expression", "write a `for` loop, or pass it straight to `sum`"),
    "Starred": ("unpacking with `*`", "name each item, or take a slice"),
    "Try": ("`try`", "test for the condition with `if`, or catch the error in the caller"),
    "TryStar": ("`try`", "test for the condition with `if`, or catch the error in the caller"),
    "With": ("`with`", "put the `with` around the call of the compiled function"),
    "Match": ("`match`", "use `if` and `elif`"),
    "Delete": ("`del`", "remove it: values are freed when they are no longer used"),
    "Import": ("`import` inside a function", "move it to the top of the module"),
    "ImportFrom": ("`import` inside a function", "move it to the top of the module"),
    "ClassDef": ("a `class` definition", _OUTSIDE),
    "AsyncFunctionDef": ("`async def`", "use a plain `def`"),
    "Nonlocal": ("`nonlocal`", _RETURN),
    "TypeAlias": ("a `type` statement", "move it to the top of the module"),
    "Attribute": ("assignment to an attribute", _RETURN),
}

_SUSPENDING = (ast.Yield, ast.YieldFrom, ast.Await, ast.AsyncFor, ast.AsyncWith)


def construct(context: Context, node: ast.AST) -> Opaque:
    if isinstance(node, _SUSPENDING):  # the function as a whole has been refused for this
        context.obscure(node)
        return Opaque()
    kind = type(node).__name__
    return context.refuse(node, *_CONSTRUCTS.get(kind, (f"the construct `{kind}`", _OUTSIDE)))


def kind_of_function(context: Context, source: Source) -> bool:
    """Report generators, coroutines and variadic parameters. Gives whether there were any."""
    tree, flags = source.tree, source.code.co_flags
    faults: list[tuple[ast.AST, str, str]] = []
    if flags & (CO_COROUTINE | CO_ASYNC_GENERATOR):
        faults.append((tree, *_CONSTRUCTS["AsyncFunctionDef"]))
    elif flags & CO_GENERATOR:
        body = tree.body if isinstance(tree.body, list) else [tree.body]
        nodes = (node for part in body for node in syntax.in_scope(part))
        yields = (node for node in nodes if isinstance(node, (ast.Yield, ast.YieldFrom)))
        first = min(yields, key=syntax.position, default=tree)
        faults.append((first, "a generator (`yield`)", "fill an array and return that"))
    for stars, parameter in (("*", tree.args.vararg), ("**", tree.args.kwarg)):
        if parameter:
            faults.append((parameter, f"`{stars}{parameter.arg}`", "name each parameter"))
    for node, what, way_out in faults:
        context.report(node, f"{what} is not supported", way_out)
    return bool(faults)
