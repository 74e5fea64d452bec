"""What the nodes mean."""

from examples.engine.tiny.ir import (
    ENTRY,
    OPERATORS,
    BlockCopy,
    Branch,
    Call,
    Compute,
    Jump,
    Load,
    Move,
    Print,
    Return,
    Store,
    Switch,
)


def execute(graph, variables=None, memory=None, procedures=None):
    """Run a procedure. This generator yields what it prints, and returns what it returns."""
    variables = dict(variables or {})
    memory = {} if memory is None else memory

    def value(operand):
        return variables[operand] if isinstance(operand, str) else operand

    label = ENTRY
    while True:
        for node in graph.blocks[label]:
            match node.map_operands(value) if node.operands else node:
                case Move(target, source):
                    variables[target] = source
                case Compute(target, left, op, right):
                    variables[target] = int(OPERATORS[op](left, right))
                case Load(target, address):
                    variables[target] = memory.get(address, 0)
                case Store(address, stored):
                    memory[address] = stored
                case BlockCopy(to, source, count):
                    for offset in range(count):
                        memory[to + offset] = memory.get(source + offset, 0)
                case Call(target, callee, argument):
                    call = execute(procedures[callee], {"argument": argument}, memory, procedures)
                    variables[target] = yield from call
                case Print(printed):
                    yield printed
                case Jump(to):
                    label = to
                case Branch(test, if_true, if_false):
                    label = if_true if test else if_false
                case Switch(key, cases, default):
                    label = dict(cases).get(key, default)
                case Return(result):
                    return result
