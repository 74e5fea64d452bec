"""The text of a module that LLVM compiles in two parts. As a whole it is one valid module too."""

CONTINUATION, SHARED = "; the continuation, which is compiled apart", "; what both parts refer to"


def parts_of(llvm_ir: str) -> list[str]:
    """A module for each part. In the first, the continuation is only declared."""
    first, _, rest = llvm_ir.partition(f"\n{CONTINUATION}\n")
    if not rest:
        return [llvm_ir]
    declaration = f"declare{_heading(rest).removeprefix('define')} nounwind"
    return ["\n".join([first, declaration, rest.partition(SHARED)[2]]), rest]


def words_passed(llvm_ir: str) -> int:
    """How many arguments the continuation takes, if there is one."""
    return _heading(llvm_ir.partition(f"\n{CONTINUATION}\n")[2]).count("%")


def _heading(definition: str) -> str:
    line = definition.partition("\n")[0]
    return line[: line.rfind(")") + 1]
