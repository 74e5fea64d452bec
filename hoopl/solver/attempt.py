"""One attempt to solve a pass: its calls into the client's rules, and the fuel that they use."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeAlias

from hoopl.errors import FactError, HooplError, LabelError, NoFixpoint, ShapeError
from hoopl.fuel.rewrite import Identity, Rewrite, Run
from hoopl.graphs.graph import AnyBlock, Graph, naming_labels
from hoopl.graphs.nodes import ClientNode, First, Label, Node, describe_ends
from hoopl.lattices.lattice import F, Lattice
from hoopl.solver.edges import Transfer
from hoopl.solver.mutation import ATOMS, guarded, is_mutable

NOTHING: Any = object()
"""No fact: nothing reaches this point. That is not the lattice's bottom, on which rules fire."""

Choices: TypeAlias = list[tuple[Transfer, int | None, tuple[str, str, "Choices"]]]
"""The rules to try on a node. With each: which part of a tuple of facts it sees, if just one; and
its name, its key and the choices for its replacement."""

Tape: TypeAlias = list[ClientNode | Rewrite]
"""Output nodes in program order. Each `Rewrite`, granted or not, stands before its outcome."""


class Observer:
    """What a trace is told of the visits to the input's blocks."""

    def _visited(
        self, label: Label | None, fact: object, edges: Mapping[Label, object], tape: Tape
    ) -> None:
        raise NotImplementedError

    def _abandoned(self, label: Label | None) -> None:
        raise NotImplementedError


class Attempt(Generic[F]):
    """What the solvers of a graph and of all its replacements share: every call into the client."""

    def __init__(
        self,
        lattice: Lattice[F],
        transfer: Transfer,
        run: Run,
        *,
        max_visits: int,
        max_depth: int,
        limit: int | None,
        only: frozenset[Identity] | None,
        trace: Observer | None,
    ) -> None:
        self.lattice, self.transfer, self.run = lattice, transfer, run
        self.extend, self.widen, self.narrow = lattice.extend, lattice.widen, lattice.narrow
        self.widens, self.narrows = lattice.widens, lattice.narrows
        self.max_visits, self.max_depth = max_visits, max_depth
        self.limit, self.only, self.trace = limit, only, trace
        self.spent = 0
        self.has_narrowed = False  # until then, what enters a loop has no reason to fall
        self.offers: list[Rewrite] = []
        self.label: Label | None = None  # of the input's block that is being visited
        self.immutable = set(ATOMS)
        """The types of facts that need no `watch`."""
        self._guarded = False

    def watch(self, *facts: object) -> None:
        """Guard every later call into the client, if one of these facts could be changed."""
        for fact in facts:
            if not self._guarded and is_mutable(fact, self.immutable):
                self._guard()

    def _guard(self) -> None:
        def changed(what: str) -> Callable[[object], HooplError]:
            return lambda node: self.error(
                FactError, f"{what.format(self.show(node))} (return a new one)"
            )

        self._guarded = True
        fact, both, name = 1, slice(2), type(self.lattice).__name__
        on_node = "changed its fact in place on {}"
        self.transfer = guarded(self.transfer, fact, changed(f"the transfer {on_node}"))
        self.rewrite = guarded(self.rewrite, fact, changed(f"a rule {on_node}"))  # type: ignore[method-assign]
        self.extend = guarded(self.extend, both, changed(f"{name}.join() changed a fact in place"))
        self.widen = guarded(self.widen, both, changed(f"{name}.widen() changed a fact in place"))
        self.narrow = guarded(
            self.narrow, both, changed(f"{name}.narrow() changed a fact in place")
        )

    def join(self, old: F, new: F, label: Label) -> tuple[F, bool]:
        """The join of two facts that meet at `label`, and whether it differs from `old`."""
        joined, changed = self.extend(old, new, label)
        if type(joined) is not type(old):
            self.check_made(joined, "join")
        return joined, changed

    def check_made(self, fact: object, method: str) -> None:
        """Check what a lattice's method gave, for which the transfer would else get the blame."""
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
        with naming_labels(self.run.graph):
            text = repr(value)
        if len(text) > 300:
            text = text[:300] + "..."
        return text if made_by is None else f"{text} (made by rule {made_by.rule!r})"

    def where(self) -> str:
        """The block and the pass that are being solved, for a message."""
        block = "the entry block" if self.label is None else f"block {self.show(self.label)}"
        return f"in {block} of pass {self.run.stage!r}"

    def error(self, kind: type[HooplError], message: str) -> HooplError:
        """An error that says where it arose."""
        return kind(f"{message}, {self.where()}")

    def undefined_label(self, label: Label, node: ClientNode) -> HooplError:
        """The error for a jump by `node` to a label that is not defined."""
        made_by = self.maker_of(node)
        jump = f"{self.show(node, made_by)} jumps to {self.show(label)}"
        if not isinstance(label, Label):
            return self.error(LabelError, f"{jump}, which is not a Label")
        where = "" if made_by is None else " in the input or in that replacement"
        return self.error(LabelError, f"{jump}, which no block defines{where}")

    def duplicate_label(self, first: ClientNode, twin: ClientNode) -> HooplError:
        """The error for two First nodes with one label."""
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

    def blocks_of(self, rewrite: Rewrite) -> Sequence[AnyBlock]:
        """The blocks of a replacement, whose rule gets the blame for a label defined twice."""
        try:
            return rewrite.replacement.all_blocks()
        except LabelError as error:
            message = f"{error}: the replacement of {self.show(rewrite.node)} by {rewrite.rule!r}"
            raise self.error(LabelError, message) from None
