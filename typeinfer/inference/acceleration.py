"""A widening for loops that carry many variables: follow definitions to their uses.

In `a = b; b = c; c = x`, each visit of the loop would take the type of `x` one variable further,
and the visits would take quadratic time. Here only what depends on a change is evaluated again.
The result only raises the facts at the head. The engine still has to find them a fixpoint.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence

from cfg import Assign, Var
from hoopl import Label
from typeinfer.analysis.definitions import Definition, Definitions, Phi, Site
from typeinfer.inference.environment import Environment, Evaluate
from typeinfer.types.facts import NOTHING, Fact


def accelerated(
    carried: Sequence[Phi],
    facts: Environment,
    reached: Collection[Label],
    definitions: Definitions,
    evaluate: Evaluate,
    join: Callable[[Fact, Fact], Fact],
) -> dict[str, Fact]:
    """The facts that the phis of a loop's head rise to, by the blocks of it that were reached."""

    def inputs(definition: Site | Phi) -> Iterator[tuple[str, Site | Phi]]:
        """Each variable that it reads and that the loop defines, with that definition."""
        pairs: list[tuple[str, Definition]]
        if isinstance(definition, Phi):
            edges = definitions.incoming(definition).items()
            pairs = [(definition.name, each) for source, each in edges if source in reached]
        else:
            operands = zip(definition.node.operands, definitions.inputs(definition), strict=True)
            pairs = [(operand.name, each) for operand, each in operands if type(operand) is Var]
        return ((name, each) for name, each in pairs if each and each.label in reached)

    values: dict[Site | Phi, Fact] = {phi: facts.get(phi.name) for phi in carried}
    users: dict[Site | Phi, list[Site | Phi]] = defaultdict(list)
    for user in (found := list(values)):
        for _name, definition in inputs(user):
            users[definition].append(user)
            if definition not in values:
                values[definition] = NOTHING
                found.append(definition)

    pending, waiting = deque(reversed(found)), set(found)
    while pending:
        waiting.remove(user := pending.popleft())
        new, operands = values[user], facts
        for name, definition in inputs(user):
            if isinstance(user, Phi):
                new = join(new, values[definition])
            else:
                operands = operands.set(name, values[definition])
        if isinstance(user, Site) and type(user.node) is Assign:
            new = evaluate(user.node, operands)
        if new.type and new != values[user]:
            values[user] = new
            pending += dict.fromkeys(each for each in users[user] if each not in waiting)
            waiting.update(users[user])
    return {phi.name: values[phi] for phi in carried}
