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
    """Run a procedure, and yield what it prints."""
    for node, state in steps(graph, variables, memory, procedures):
        if isinstance(node, Print):
            yield state[node.value] if isinstance(node.value, str) else node.value


def steps(graph, variables=None, memory=None, procedures=None):
    """Run a procedure. Yield each node with the variables before it, and return the result."""
    variables = dict(variables or {})
    memory = {} if memory is None else memory

    def value(operand):
        return variables[operand] if isinstance(operand, str) else operand

    label = ENTRY
    while True:
        for node in graph.blocks[label]:
            yield node, variables.copy()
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
                    call = steps(procedures[callee], {"argument": argument}, memory, procedures)
                    variables[target] = yield from call
                case Jump(to):
                    label = to
                case Branch(test, if_true, if_false):
                    label = if_true if test else if_false
                case Switch(key, cases, default):
                    label = dict(cases).get(key, default)
                case Return(result):
                    return result
