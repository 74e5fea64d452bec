"""Loops: which calls one takes apart, and how it reads its item."""

from cfg.binding.consumers import feeds_generator, reduction_parts
from cfg.binding.context import Binder, Deferred
from cfg.binding.cursors import Iteration, Packed, has_cursor
from cfg.binding.subject import intrinsic_of, target_of, value_of
from cfg.ir import intrinsics
from cfg.ir.nodes import Instruction, Next, is_temporary
from cfg.ir.scopes import Store
from cfg.ir.values import Call, Item, Operand, Value, Var


def _loop_over(binder: Binder, name: str | None, is_builtin: bool) -> Instruction | None:
    """The node that starts a loop over this temporary, directly or through `zip` and its like."""
    user: Instruction | None = binder.subject.only_user(name)
    if not name or type(call := value_of(user)) is not Call:
        return None
    if intrinsic_of(call) is iter:
        return None if feeds_generator(binder.subject, user) else user
    function, positional = binder.callee(call.callee), len(call.arguments) - len(call.keywords)
    if any(function is each for each in (zip, enumerate, reversed)) and has_cursor(function, call):
        iterables = call.arguments[: positional if function is zip else min(positional, 1)]
        return _loop_over(binder, target_of(user), True) if Var(name) in iterables else None
    parts = reduction_parts(function, call)
    return user if is_builtin and parts and parts[0] == (Var(name),) else None


def _iteration(binder: Binder, starter: Instruction) -> Iteration:
    if id(starter) not in binder.loops:
        binder.loops[id(starter)] = Iteration(binder, starter.span)
    loop: Iteration = binder.loops[id(starter)]
    return loop


def start(binder: Binder, node: Instruction, iterable: Operand) -> Iteration:
    """The loop that this node starts."""
    loop = _iteration(binder, node)
    loop.cursor = loop.open(iterable, node)
    return loop


def cursor_for(binder: Binder, node: Instruction, function: object, call: Call) -> Deferred | None:
    """What stands for a call of `range` or its like, if a loop takes the result apart."""
    if not has_cursor(function, call):
        return None
    starter = _loop_over(binder, target_of(node), is_builtin=True)
    return _iteration(binder, starter).builtin(node, function, call) if starter else None


def is_read_by_position(binder: Binder, name: str) -> bool:
    """Whether a temporary is only indexed, or only looped over."""
    if not binder.subject.is_made_once(name):
        return False
    uses = map(value_of, binder.subject.users(name))
    is_indexed = all(getattr(use, "container", None) == Var(name) for use in uses)
    return is_indexed or bool(_loop_over(binder, name, is_builtin=True))


def open_if_zipped(binder: Binder, name: str) -> None:
    """Start on an argument of `zip` or `enumerate` at once, so that it needs no temporary."""
    user = binder.subject.only_user(name)
    if type(call := value_of(user)) is Call:
        function = binder.callee(call.callee)
        if (function is zip or function is enumerate) and (
            starter := _loop_over(binder, name, False)
        ):
            binder.known[name] = _iteration(binder, starter).open(Var(name), user)


def next_item(binder: Binder, node: Next) -> None:
    """The head of a loop. The item itself is read in the body, where it is used."""
    output, loop = binder.output, binder.look_up(node.iterator)
    assert isinstance(loop, Iteration)
    binder.loops[binder.label] = loop
    loop.cursor.test(node.body, node.exhausted)
    output.start(node.body)

    def settled(item: Value | Packed) -> Value | Packed:
        if isinstance(item, Packed):
            return Packed([settled(each) for each in item.items])
        return output.as_operand(item, node.span)

    item = loop.cursor.item
    can_wait = not output.handler and _is_only_named(binder, node.target)  # a copy has no guard
    binder.known[node.target] = item if can_wait else settled(item)


def _is_only_named(binder: Binder, name: str) -> bool:
    """Whether an item goes to plain variables, so that no store comes before it is read."""
    for user in binder.subject.users(name):
        value, target = value_of(user), target_of(user)
        if target and is_temporary(target):
            is_part = isinstance(value, Item) or intrinsic_of(value) is intrinsics.unpack
            if not (is_part and _is_only_named(binder, target)):
                return False
        elif not target and not isinstance(value, Store):
            return False
    return True
