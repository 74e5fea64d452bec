import llvmlite.binding as llvm
import pytest

from lower.llvm import frames

FUNCTION = """
declare void @use(ptr)
define void @f() {{
  %memory = alloca [{size} x i8], align {alignment}
  call void @use(ptr %memory)
  ret void
}}
"""


@pytest.mark.parametrize("alignment", [16, 64])
@pytest.mark.parametrize("size", [1_000, 5_000, 100_000, 20_000_000])
@pytest.mark.parametrize(
    ("triple", "allocated"),
    [("x86_64-linux-gnu", frames._x86_64), ("aarch64-linux-gnu", frames._aarch64)],
)
def test_a_frame_is_read_from_machine_code(triple, allocated, size, alignment):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        target = llvm.Target.from_triple(triple).create_target_machine(codemodel="small")
    except RuntimeError:
        pytest.skip(f"this LLVM cannot compile for {triple}")
    code = target.emit_object(llvm.parse_assembly(FUNCTION.format(size=size, alignment=alignment)))
    found = sum(map(allocated, frames.text_sections(code)))
    assert size <= found <= size + 3 * 4096
