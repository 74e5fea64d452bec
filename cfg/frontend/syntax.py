"""Questions about a piece of syntax that need no translation."""

import ast
from collections.abc import Iterator

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>",
    ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.Gt: ">", ast.GtE: ">=", ast.NotEq: "!=",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
    ast.USub: "-", ast.UAdd: "+", ast.Invert: "~", ast.Not: "not",
}  # fmt: skip


def in_scope(root: ast.AST) -> Iterator[ast.AST]:
    """`root` and all below it, but for the parts that have variables of their own."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                pending += [node.args, *getattr(node, "decorator_list", ())]
            case ast.ClassDef():
                pending += [*node.bases, *node.keywords, *node.decorator_list]
            case ast.comprehension():
                pending += [node.iter, *node.ifs]
            case _:
                pending += ast.iter_child_nodes(node)


def bindings(root: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each name that running `root` may bind or unbind, with the node that does it."""
    for node in in_scope(root):
        match node:
            case (
                ast.Name(id=name, ctx=ast.Store() | ast.Del())
                | ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                yield name, node
            case ast.alias():
                yield node.asname or node.name.partition(".")[0], node


def position(node: ast.AST) -> tuple[int, int]:
    return node.lineno, node.col_offset  # type: ignore[attr-defined]
