"""One attempt to solve a pass: its calls into the client's rules, and the fuel that they use."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from hoopl.errors import FactError, HooplError, LabelError, NoFixpoint, ShapeError
from hoopl.fuel.identity import Identity, Run
from hoopl.fuel.rewrite import Rewrite
from hoopl.graphs.block import Block
from hoopl.graphs.graph import Graph
from hoopl.graphs.nodes import ClientNode, First, Label, Node, describe_ends
from hoopl.lattices.lattice import Lattice
from hoopl.solver.mutation import MUTABLE, guarded

if TYPE_CHECKING:
    from hoopl.debugging.trace import PassTrace

Choices: TypeAlias = list[tuple[Callable[[Any, Any], Any], int | None, tuple[str, str, "Choices"]]]
"""The rules to try on a node. With each: which half of a pair of facts it sees, if just one; and
its name, its key and the choices for its replacement."""

Tape: TypeAlias = list[Any]
"""Output nodes in program order. Each `Rewrite`, granted or not, stands before its outcome."""


class Attempt:
    """What the solvers of a graph and of all its replacements share."""

    def __init__(
        self,
        lattice: Lattice[Any],
        transfer: Callable[[Any, Any], Any],
        run: Run,
        *,
        max_visits: int,
        max_depth: int,
        limit: int | None,
        only: frozenset[Identity] | None,
        trace: PassTrace | None,
    ) -> None:
        self.lattice, self.transfer, self.run = lattice, transfer, run
        self.widens, self.narrows = lattice.widens, lattice.narrows
        self.max_visits, self.max_depth = max_visits, max_depth
        self.limit, self.only, self.trace = limit, only, trace
        self.spent = 0
        self.has_narrowed = False  # until then, what enters a loop has no reason to fall
        self.offers: list[Rewrite] = []
        self.label: Label | None = None  # of the input's block that is being visited

    def guard_facts(self, samples: Iterable[Any], forward: bool) -> None:
        """Watch the transfer, if the bottom or one of these facts could be changed in place."""

        def complain(node: ClientNode) -> HooplError:
            what = f"the transfer changed its fact in place on {self.show(node)}"
            return self.error(FactError, f"{what} (return a new one)")

        if any(type(fact) in MUTABLE for fact in (self.lattice.bottom, *samples)):
            self.transfer = guarded(self.transfer, forward, complain)

    def extend(self, old: Any, new: Any, label: Label) -> tuple[Any, bool]:
        copies = type(old) in MUTABLE and type(new) in MUTABLE and (old.copy(), new.copy())
        joined, changed = self.lattice.extend(old, new, label)
        if copies and copies != (old, new):
            name = type(self.lattice).__name__
            raise self.error(FactError, f"{name}.join() changed a fact in place (return a new one)")
        if type(joined) is not type(old):
            self.check_made(joined, "join")
        return joined, changed

    def check_made(self, fact: object, method: str) -> None:
        """Without this, the transfer would get the blame for what a lattice's method gave."""
        if not self.lattice.admits(fact):
            name = type(self.lattice).__name__
            raise self.error(FactError, f"{name}.{method}() gave {self.show(fact)}, not a fact")

    def rewrite(
        self,
        node: ClientNode,
        fact: Any,
        choices: Choices,
        parent: Rewrite | None,
        index: int,
        tape: Tape,
        once: bool = False,
    ) -> tuple[Any, Choices, Rewrite | None]:
        """Rewrite a node for as long as each replacement is one node, or just `once`.

        Gives the node that no rule changes, or else a graph with the choices for its nodes;
        and the rewrite that made it.
        """
        while True:
            for rule, side, on_firing in choices:
                try:
                    replacement = rule(node, fact if side is None else fact[side])
                except Exception as error:
                    replacement = error  # raising takes fuel too, so that bisecting can name it
                if replacement is None:
                    continue
                name, key, following = on_firing
                rewrite = Rewrite(name, key, node, replacement, fact, self.run, parent, index)
                tape.append(rewrite)
                self.offers.append(rewrite)
                if self.spent != self.limit and (
                    self.only is None or rewrite.identity in self.only
                ):
                    break
                rewrite._granted = False
            else:
                return node, choices, parent
            self.spent += 1
            if (
                getattr(replacement, "_ends", None) != node._ends
                or isinstance(node, First)
                or isinstance(replacement, type)
                or rewrite._depth > self.max_depth
            ):
                self._check(rewrite)
            choices, parent, index = following, rewrite, 0
            if not isinstance(replacement, Graph):
                node = replacement
            elif replacement._straight and len(nodes := replacement.nodes()) == 1:
                node = nodes[0]
            else:
                return replacement, choices, parent
            if once:
                return node, choices, parent

    def _check(self, rewrite: Rewrite) -> None:
        node = rewrite.node
        replacement: Any = rewrite._replacement
        if isinstance(replacement, Exception):
            shown = self.show(node, rewrite._parent)
            replacement.add_note(f"raised by rule {rewrite.rule!r} on {shown}")
            raise replacement
        if not isinstance(replacement, (Node, Graph)):
            raise self.error(
                ShapeError,
                f"rule {rewrite.rule!r} returned {replacement!r} for {self.show(node)}, "
                "where a node, a Graph or None was due",
            )
        if replacement._ends != node._ends:
            raise self.error(
                ShapeError,
                f"rule {rewrite.rule!r} replaced the {describe_ends(node._ends)} node "
                f"{self.show(node)} with the {describe_ends(replacement._ends)} "
                f"{self.show(replacement)}",
            )
        if isinstance(node, First) and rewrite.replacement.nodes()[0].label is not node.label:
            raise self.error(
                LabelError,
                f"rule {rewrite.rule!r} replaced {self.show(node)} with something "
                "that does not start with the same label",
            )
        if rewrite._depth > self.max_depth:
            raise self.error(
                NoFixpoint,
                f"rule {rewrite.rule!r} is still rewriting {self.show(node)} after "
                f"{self.max_depth} replacements of replacements (if it does end, raise max_depth)",
            )

    def show(self, value: object, made_by: Rewrite | None = None) -> str:
        """A value for a message: brief, and with the labels that printing the graph gives."""
        from hoopl.graphs.printing import naming_labels

        with naming_labels(self.run.graph):
            text = repr(value)
        if len(text) > 300:
            text = text[:300] + "..."
        return text if made_by is None else f"{text} (made by rule {made_by.rule!r})"

    def where(self) -> str:
        block = "the entry block" if self.label is None else f"block {self.show(self.label)}"
        return f"in {block} of pass {self.run.stage!r}"

    def error(self, kind: type[HooplError], message: str) -> HooplError:
        return kind(f"{message}, {self.where()}")

    def undefined_label(self, label: Label, node: ClientNode) -> HooplError:
        made_by = self.maker_of(node)
        jump = f"{self.show(node, made_by)} jumps to {self.show(label)}"
        if not isinstance(label, Label):
            return self.error(LabelError, f"{jump}, which is not a Label")
        where = "" if made_by is None else " in the input or in that replacement"
        return self.error(LabelError, f"{jump}, which no block defines{where}")

    def duplicate_label(self, first: ClientNode, twin: ClientNode) -> HooplError:
        maker = root = self.maker_of(first) or self.maker_of(twin)
        assert maker is not None and root is not None, "the input's own labels are distinct"
        while root._parent is not None:
            root = root._parent
        before = self.run.graph.nodes()[: root._index + 1]
        self.label = next((node.label for node in before[::-1] if isinstance(node, First)), None)
        return self.error(
            LabelError,
            f"rule {maker.rule!r}, replacing {self.show(maker.node)}, defined "
            f"{self.show(first.label)} a second time (each replacement needs fresh labels)",
        )

    def maker_of(self, node: ClientNode) -> Rewrite | None:
        """The latest rewrite whose replacement holds this very node."""
        for rewrite in reversed(self.offers):
            if rewrite._granted and any(made is node for made in rewrite.replacement.nodes()):
                return rewrite
        return None

    def blocks_of(self, rewrite: Rewrite) -> Sequence[Block[Any, Any]]:
        try:
            return rewrite.replacement.all_blocks()
        except LabelError as error:
            message = f"{error}: the replacement of {self.show(rewrite.node)} by {rewrite.rule!r}"
            raise self.error(LabelError, message) from None
