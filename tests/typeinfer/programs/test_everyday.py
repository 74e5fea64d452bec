import pytest

from tests.typeinfer.programs.everyday import PROGRAMS
from tests.typeinfer.snippets import assert_agrees


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.__name__)
def test_a_program_compiles_as_written_and_agrees_with_cpython(program):
    assert_agrees(program, *PROGRAMS[program], backends=["llvm"], tolerance=1e-12)
