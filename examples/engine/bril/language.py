"""The core of Bril: its text, its meaning, and its graph."""

import operator

from hoopl import GenKill
from hoopl.adapters import from_instructions

PURE = {
    "id": lambda value: value,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "lt": operator.lt,
    "eq": operator.eq,
}


def parse(text):
    """Instructions from lines such as `.loop:`, `x = add a b` and `br c .loop .done`."""
    return [instruction_of(line.split()) for line in text.strip().splitlines()]


def instruction_of(words):
    match words:
        case [label] if label.endswith(":"):
            return {"label": label[:-1]}
        case [dest, "=", "const", value]:
            return {"op": "const", "dest": dest, "value": int(value)}
        case [dest, "=", op, *args]:
            return {"op": op, "dest": dest, "args": args}
    op, *rest = words
    labels = [word for word in rest if word.startswith(".")]
    return {"op": op, "args": [word for word in rest if word not in labels], "labels": labels}


def graph_of(code):
    def jumps(instruction):
        return instruction["labels"] if instruction["op"] in ("jmp", "br", "ret") else None

    return from_instructions(code, jumps=jumps, marks=lambda instruction: instruction.get("label"))


def field(node, name, default=None):
    return (node.instruction or {}).get(name, default)


def reads(node):
    return field(node, "args", [])


def writes(node):
    return [dest] if (dest := field(node, "dest")) else []


def is_pure(node):
    return field(node, "op") in (*PURE, "const")


def liveness(graph):
    return GenKill(graph, reads, writes, name="liveness")


def show(node):
    """A node as text, for `format_graph` and `Trace`."""
    if not (op := field(node, "op")):
        return str(node)
    operands = [field(node, "value")] if op == "const" else reads(node)
    targets = node.targets if field(node, "labels") else ()
    return " ".join(map(str, [*(f"{dest} =" for dest in writes(node)), op, *operands, *targets]))


def run(graph, label, variables):
    """Yield what the program prints."""
    variables = dict(variables)
    while True:
        for node in graph.blocks[label]:
            op, values = field(node, "op"), [variables[name] for name in reads(node)]
            if is_pure(node):
                result = field(node, "value") if op == "const" else PURE[op](*values)
                variables[field(node, "dest")] = result
            elif op == "print":
                yield from values
        if not node.targets:
            return
        label = node.targets[1 if op == "br" and not values[0] else 0]
