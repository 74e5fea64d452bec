"""The packages form layers, and a start-up loads only what it needs."""

import ast

import networkx
import pytest

from tests.conftest import ROOT

LAYERS = ["hoopl", "cfg", "typeinfer", "lower", "hooplc"]
KNOWS_NOTHING_OF = {
    "hoopl": {"ast", "llvmlite", "numpy"},
    "cfg": {"llvmlite"},
    "typeinfer": {"llvmlite"},
}


FOLDERS = ["legality", "types", "machine", "ir", "library", "analysis", "inference", "optimise"]
"""The layers within `typeinfer`."""


def imported_by(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield path, node.module


@pytest.mark.parametrize("package", LAYERS)
def test_a_package_imports_only_those_above_it(package):
    below = {*LAYERS[LAYERS.index(package) + 1 :], *KNOWS_NOTHING_OF.get(package, ()), "numba"}
    assert [pair for pair in imported_by(package) if pair[1].partition(".")[0] in below] == []


@pytest.mark.parametrize("folder", FOLDERS[1:])
def test_a_folder_of_typeinfer_imports_only_those_before_it(folder):
    later = tuple(f"typeinfer.{name}" for name in FOLDERS[FOLDERS.index(folder) + 1 :])
    assert [pair for pair in imported_by(f"typeinfer/{folder}") if pair[1].startswith(later)] == []


def test_no_imports_form_a_circle():
    """Those inside functions and for type checking count too."""
    files = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for package in LAYERS
        for path in (ROOT / package).rglob("*.py")
    }
    imports = networkx.DiGraph()
    for module, path in files.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                parent = getattr(node, "module", None)
                whole = f"{parent}.{alias.name}" if parent else alias.name
                imports.add_edge(module, whole if whole in files else parent or whole)
    groups = networkx.strongly_connected_components(imports)
    assert [sorted(group) for group in groups if len(group) > 1] == []


@pytest.mark.parametrize("package", LAYERS)
def test_a_package_is_typed(package):
    assert (ROOT / package / "py.typed").exists()


def test_decorating_loads_no_compiler_and_a_first_call_nothing_heavy(folder):
    loaded = folder.output_of("""
        import sys, hooplc
        def among(names): return [name for name in names.split() if name in sys.modules]
        @hooplc.jit
        def total(n):
            s = 0
            for i in range(n):
                s += i
            return s
        print(among("cfg typeinfer llvmlite attrs numpy"))
        print(total(4), among("numpy networkx hypothesis attrs llvmlite.binding inspect fractions"))
        print(among("typeinfer.library.standard typeinfer.library.python.calls"))
        print(among("typeinfer.optimise.fusion lower.memory.stacking lower.selecting cfg.verifier"))
    """)
    assert loaded.splitlines() == ["[]", "6 []", "[]", "[]"]
