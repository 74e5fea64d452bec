import pytest

from cfg import Assign, BinOp, Branch, Const, Enter, Goto, RequireBound, Return, Var, verify
from cfg.verifier import InvalidGraph
from hoopl import Label
from tests.cfg.handmade import function_of

ENTRY, THEN, DONE = Label("entry"), Label("then"), Label("done")
A, X = Var("a"), Var("x")
MAYBE_X = (ENTRY, Branch(A, THEN, DONE)), (THEN, Assign("x", A), Goto(DONE))


@pytest.mark.parametrize(
    ("blocks", "complaint"),
    [
        ([(ENTRY, Goto(DONE))], "`goto <undefined>` goes to a label that is not defined"),
        ([(ENTRY, Goto(ENTRY))], "goes back to the entry"),
        ([(ENTRY, Assign("x", BinOp("+", A, 1)), Return(X))], "neither a Var nor a Const"),
        ([MAYBE_X[0], (THEN, Return(A)), (DONE, Return(A))], "is a second return"),
        ([*MAYBE_X, (DONE, Return(X))], "`return x` reads 'x', which may be unbound"),
        (
            [
                (ENTRY, Assign("%1", A), Goto(DONE)),
                (Enter(DONE, between_statements=True), Return(Var("%1"))),
            ],
            "'%1' is live there",
        ),
    ],
)
def test_faults(blocks, complaint):
    with pytest.raises(InvalidGraph, match=complaint):
        verify(function_of(("a",), *blocks))


def test_a_check_is_needed_only_while_an_unbound_path_is_reachable():
    verify(function_of(("a",), *MAYBE_X, (DONE, RequireBound("x"), Return(X))))
    verify(function_of(("a",), (ENTRY, Goto(THEN)), MAYBE_X[1], (DONE, Return(X))))
    with pytest.raises(InvalidGraph, match="may be unbound"):
        verify(function_of(("a",), *MAYBE_X, (DONE, RequireBound("a"), Return(X))))


def test_the_entry_must_exist():
    with pytest.raises(InvalidGraph, match="entry block is not defined"):
        verify(function_of((), (ENTRY, Return(Const(0))))._replace(entry=DONE))
