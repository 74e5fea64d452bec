"""Which kind each variable is that a loop carries. One of no kind keeps the loop on one thread."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import cast

from cfg import Branch, Const, Goto, RequireBound, Var
from cfg.ir.nodes import Unbind, is_hidden
from hoopl import Label
from typeinfer.analysis.definitions import Definition, Phi, Site
from typeinfer.analysis.loops.bounds import HIGH, LOW, Bounds, Unbounded
from typeinfer.analysis.loops.description import Description
from typeinfer.analysis.loops.footprints import Footprints
from typeinfer.analysis.loops.recurrences import Reduction
from typeinfer.analysis.loops.terms import ZERO, Term, exact
from typeinfer.ir import opcodes as op
from typeinfer.ir.conversions import TAG, Retagging, is_tag, tag_name
from typeinfer.ir.operation import effects_of
from typeinfer.ir.table import Context
from typeinfer.legality import Declined, legal, require
from typeinfer.machine.checks import OVERFLOW
from typeinfer.machine.records import holds_owner
from typeinfer.optimise.loops.editing import Editor
from typeinfer.optimise.loops.planning import Plan
from typeinfer.optimise.threads.carried import (
    Best,
    Carried,
    Extreme,
    FallingTag,
    Latest,
    Total,
    WideSum,
)
from typeinfer.optimise.threads.combining import Monoid, monoid_for, monoid_of
from typeinfer.optimise.threads.sameness import Window
from typeinfer.types import INT, Type

_SMALL_ADDEND = 2**32


class Variables:
    """The variables that a loop carries, by their kinds. Making one declines any other loop."""

    def __init__(
        self,
        editor: Editor,
        loop: Description,
        footprints: Footprints,
        context: Context,
        raising: Sequence[Label],
    ) -> None:
        self._editor, self._loop, self._context = editor, loop, context
        self._definitions, self._types = editor.info.definitions, editor.types[loop.head]
        sites = (site for label in loop.order for site in self._definitions.sites[label])
        self._sites = [site for site in sites if not _does_nothing(site)]
        self.steps: dict[str, Term] = {}
        """What each iteration adds to each induction variable."""
        self.carried: list[Carried] = []
        self.uses_plan = False
        """Whether some kind rests on the guard of `plan`."""
        self.conditions: list[Term] = []
        """What else the guard must test."""
        names = [
            name
            for name in editor.info.carried(loop.loop)
            if footprints.origins(Phi(loop.head, name), Var(name)) != [Var(name)]
        ]
        replaced = [name for name in names if self._readers(name) and self._is_replaced(name)]
        unread = [name for name in names if name in replaced or not self._readers(name)]
        self._require_bound(raising, replaced)
        for name in names:
            require(name in self._types, f"`{name}` has one type throughout")
        self.unread, alone = set(unread), list(unread)
        for name in sorted(names, key=is_tag):  # a tag may go with its number
            if name not in unread and not any(name in each.names for each in self.carried):
                self._classify(name, alone)
        for name in alone:
            self.carried.append(Latest(self._numbers([name]), self._writers(name), self._flag()))
        self._require_unseen(set(names) - self.steps.keys(), unread, raising)

    @cached_property
    def plan(self) -> Plan:
        """The checks that a guard can stand in for."""
        return Plan(self._loop.region)

    def _classify(self, name: str, unread: list[str]) -> None:
        total, induction = self._loop.reduction(name), self._loop.induction(name)
        if total and (found := self._total(total)):
            self.carried.append(found)
        elif is_tag(name) and self._only_falls(name):
            least = monoid_for(self._context, op.MIN, min, INT)
            self.carried.append(FallingTag(name, cast(Monoid, least)))
        elif induction and induction.step != ZERO:
            self.steps[name] = induction.step
        elif best := self._best(name, unread):
            self.carried.append(best)
        else:
            reader, writer = self._readers(name)[0], self._writers(name)[0]
            owner = name[1 : -len(TAG)] if is_tag(name) else name
            shown = "a value" if is_hidden(owner) else f"`{owner}`"
            raise Declined(
                f"no iteration depends on another, but line {reader.node.span.lineno} reads "
                f"{shown} as line {writer.node.span.lineno} left it in an earlier one"
            )

    def _readers(self, name: str) -> list[Site]:
        """The nodes that may read the value that a variable has at the head."""
        dependents = self._loop.dependents(name)
        return [site for site in self._sites if site in dependents and name in site.node.reads()]

    def _is_replaced(self, name: str) -> bool:
        """Whether the value at the head is unread, if the inner loops are not empty.

        So it is with the counter after `for k in range(limit): ... break`.
        """
        loop, conditions = self._loop, list[Term]()
        edges = [(loop.head, loop.head)]
        for source, label in edges:
            nodes, inner = self._editor.blocks[label], loop.region.loops.get(label, loop)
            if first := next((n for n in nodes if name in (*n.reads(), *n.writes())), None):
                if not legal(name not in first.reads()):
                    return False
                continue
            targets = self._editor.successors(label)
            is_entered = legal(source not in inner.order) and legal(inner.has_known_trips)
            if label in inner.exits and (inner is loop or is_entered):
                conditions += inner.exits[label].trips - 1, *inner.exits[label].conditions
                targets = [to for to in targets if to in inner.order]
            edges += ((label, to) for to in targets if (label, to) not in edges)
        self.conditions += conditions
        return True

    def _writers(self, name: str) -> list[Site]:
        return [site for site in self._sites if name in site.node.writes()]

    def _flag(self) -> Var:
        return self._editor.fresh("assigned")

    def _numbers(self, names: Sequence[str]) -> dict[str, Type]:
        for name in names:
            line = self._writers(name)[0].node.span.lineno
            condition = (
                f"`{name}`, which line {line} sets to an array or object, ends with the loop"
            )
            require(not holds_owner(self._types[name]), condition)
        return {name: self._types[name] for name in names}

    # What no chunk can know

    def _require_bound(self, raising: Sequence[Label], replaced: Sequence[str]) -> None:
        live = self._editor.info.live[self._loop.head].difference(replaced)
        for node in self._editor.nodes([*self._loop.order, *raising]):
            if type(node) in (RequireBound, Unbind):
                name, line = getattr(node, "name", ""), node.span.lineno
                require(name not in live, f"`{name}` is sure to have a value on line {line}")

    def _require_unseen(self, split: set[str], unread: list[str], raising: Sequence[Label]) -> None:
        """A chunk knows only its own share, so nothing that leaves the loop may be made of that."""
        leaving = [
            (name, each)
            for name in unread
            for site in self._writers(name)
            for each in self._definitions.inputs(site)
        ]
        for label in raising:
            for name in self._editor.info.live[label]:
                edges = self._definitions.incoming(Phi(label, name)).items()
                leaving += [("", each) for source, each in edges if source in self._loop.order]
        for name, definition in leaving:
            seen = ", ".join(sorted(split.intersection(self._sources(definition))))
            user = f"`{name}`" if name else "no exception"
            require(
                not seen, f"{user} {'does not depend' if name else 'depends'} on `{seen}` so far"
            )

    def _sources(self, definition: Definition) -> Iterator[str]:
        """The variables whose values at the head go into a definition."""
        found = [definition]
        for each in found:
            if each is None or each.label not in self._loop.order:
                continue
            if isinstance(each, Phi) and each.label is self._loop.head:
                yield each.name
                continue
            earlier = (
                self._definitions.incoming(each).values()
                if isinstance(each, Phi)
                else self._definitions.inputs(each)
            )
            found += [one for one in dict.fromkeys(earlier) if one not in found]

    # Reductions

    def _total(self, total: Reduction) -> Carried | None:
        name, kind = total.name, self._types[total.name]
        updates = [(site, 1 - other) for site, other in total.updates]
        sites, positions = [site for site, _ in updates], {at for _, at in updates}
        keeps_type = all(s.operation and s.operation.result == kind for s in sites)
        if not (updates and keeps_type and (monoid := monoid_of(self._context, updates, kind))):
            return None
        is_extreme = monoid.opcode in (op.MIN, op.MAX)
        tags = [tag_name(name)] if is_extreme and self._is_read_for_tag(name, sites) else []
        if not legal(tags or not total.is_read):
            return None
        if tags or (is_extreme and monoid.kind.kind == "f"):
            if not legal(len(positions) == 1):
                return None
            if tags or not legal(positions == {0}):
                return Extreme([name, *tags], monoid, updates, self._editor.fresh("seen"))
        if kind is INT and monoid.opcode is op.ADD and not legal(self._shares_fit(total)):
            return WideSum(name, monoid, updates)
        return Total(name, monoid, position=updates[0][1])

    def _is_read_for_tag(self, name: str, updates: Sequence[Site]) -> bool:
        """Whether all else that depends on a `min` or `max` is the tag of each winner."""
        tag, sites = tag_name(name), self._definitions.sites
        dependents = self._dependents(name, tag)
        tagging = {sites[each.label][each.position - 1] for each in updates}
        return (
            all(any(map(is_tag, site.node.writes())) for site in tagging)
            and set() < set(self._writers(tag)) <= dependents
            and legal({site for site in dependents if not site.is_copy} == {*updates, *tagging})
        )

    def _only_falls(self, tag: str) -> bool:
        """Whether a tag serves only its own updates, each of which keeps it or lowers it."""

        def lowers(site: Site) -> bool:
            operands, meaning = site.node.operands, site.operation and site.operation.meaning
            if type(meaning) is not Retagging or operands.count(Var(tag)) != 1:
                return getattr(site.node, "value", None) == Const(0)
            return meaning.only_lowers(operands.index(Var(tag)))

        writers = self._writers(tag)
        return legal(self._dependents(tag) <= set(writers)) and legal(all(map(lowers, writers)))

    def _dependents(self, *names: str) -> set[Site]:
        found = set().union(*map(self._loop.dependents, names))
        return {site for site in self._sites if site in found}

    def _shares_fit(self, total: Reduction) -> bool:
        """Whether the sum of a chunk is far from overflowing, if it is of a feasible length."""
        with suppress(Unbounded):
            ends = [
                Bounds(self._loop.region, site.label).of(addend, side).term.constant
                for site, position in total.updates
                for addend in [exact(self._loop.region.operand(site, position))]
                for side in (LOW, HIGH)
            ]
            if all(end is not None and abs(end) <= _SMALL_ADDEND for end in ends):
                return True
        is_proved = all(OVERFLOW not in self.plan.checks(site) for site, _ in total.updates)
        self.uses_plan |= is_proved
        return is_proved

    # The best so far

    def _best(self, name: str, unread: list[str]) -> Best | None:
        """`if x > top: top = x`, where the test decides nothing but some other assignments."""
        readers = [site for site in self._sites if name in site.node.reads()]
        if not legal(len(readers) == len(writers := self._writers(name)) == 1):
            return None
        [test], [writer] = readers, writers
        branch = self._definitions.sites[test.label][-1]
        if test.opcode not in (op.LT, op.LE, op.GT, op.GE) or type(branch.node) is not Branch:
            return None
        assert test.operation
        position = test.node.operands.index(Var(name))
        on, arm, join = self._arm(branch.node, writer)
        sites = [site for label in arm for site in self._definitions.sites[label][1:-1]]
        before = self._definitions.sites[test.label][1:-1]
        window = Window(self._definitions, [*before, *sites])
        dependents = self._dependents(name)
        written = {each for site in (test, *sites) for each in site.node.writes()}
        others = sorted(written.intersection(self._editor.info.live[join]) - {name})
        is_float = any(getattr(kind, "kind", "") == "f" for kind in test.operation.operands)
        is_selection = (
            arm
            and self._definitions.inputs(branch) == [test]
            and legal(dependents == {test, branch} and test.node.operands.count(Var(name)) == 1)
            and legal(on or not is_float)  # NaN would pass the test, and then so would anything
            and legal(window.gives(writer, test, 1 - position))
            and legal(set(others) <= set(unread))
            and legal(all(s.label is writer.label for n in others for s in self._writers(n)))
            and legal(all(self._is_harmless(site, window, before) for site in sites))
        )
        if not is_selection:
            return None
        unread[:] = [each for each in unread if each not in others]
        return Best(self._numbers([name, *others]), writer, self._flag(), test, position, on)

    def _arm(self, branch: Branch, writer: Site) -> tuple[bool, list[Label], Label]:
        """The outcome that can lead to an assignment, the blocks on the way, and where they end.

        Each of those blocks goes on to the next, or else to where the other outcome does.
        """
        for on, (label, join) in (True, branch.successors()), (False, branch.successors()[::-1]):
            arm: list[Label] = []
            *middles, last = self._definitions.sites[join][1:]
            if middles and all(map(_does_nothing, middles)) and type(last.node) is Goto:
                join = last.node.target  # the other arm of `top = x if x > top else top`
            while label in self._loop.order and len(self._definitions.sources[label]) == 1:
                arm.append(label)
                ways = [to for to in self._editor.successors(label) if to is not join]
                if label is writer.label and not ways:
                    return on, arm, join
                if len(ways) != 1:
                    break
                [label] = ways
        return True, [], self._loop.head

    def _is_harmless(self, site: Site, window: Window, before: Sequence[Site]) -> bool:
        """A chunk starts from an old value, and so runs the arm more often than the loop would."""
        effects = effects_of(site.node)
        if effects.removable or any(window.compute_alike(site, each) for each in before):
            return True
        is_proved = effects_of(self.plan.node(site)).removable
        self.uses_plan |= is_proved
        return is_proved


def _does_nothing(site: Site) -> bool:
    return site.is_copy and site.node.reads() == list(site.node.writes())
