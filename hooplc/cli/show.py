"""`hooplc show`: compile without running, and print one form of the function."""

import argparse
import sys
from collections.abc import Callable
from contextlib import redirect_stdout

import hooplc
from hooplc.cli.status import BadInput, Status
from hooplc.cli.targets import add_target, load_target


def _rewrites(compilation: "hooplc.Compilation") -> str:
    from hooplc.debugging.describing import change_of, span_of

    return "\n".join(
        f"{number:>4}  line {span_of(each.node).lineno}  {each.rule}: {change_of(each)}"
        for number, each in enumerate(compilation.rewrites, 1)
    )


def _mlir(compilation: "hooplc.Compilation") -> str:
    before, after = compilation.mlir, compilation.optimised_mlir
    return f"// Before the passes\n{before}\n// After the passes\n{after}"


_NATIVE: dict[str, Callable[["hooplc.Compilation"], str]] = {
    "ssa": lambda compilation: compilation.ssa,
    "llvm": lambda compilation: compilation.llvm_ir,
    "optimised": lambda compilation: compilation.optimised_llvm_ir,
    "asm": lambda compilation: compilation.assembly,
    "mlir": _mlir,
}
_STAGES = {"typed": lambda compilation: str(compilation.graph), "rewrites": _rewrites, **_NATIVE}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stage",
        default="typed",
        help=f"cfg, {', '.join(_STAGES)}, or a stage of the pipeline such as specialise or "
        "loops.version, for the graph after it (default: typed)",
    )
    add_target(parser)


def main(args: argparse.Namespace) -> int:
    function, arguments, keywords = load_target(args)
    if args.stage == "cfg":  # it has no types, so it can be shown even if they do not work out
        from cfg import build_graph

        print(build_graph(function.py_func))
        return Status.SUCCESS
    with redirect_stdout(sys.stderr):
        compilation = function.compile_for(*arguments, **keywords)
    if args.stage in _NATIVE and compilation.result_type is None:
        raise BadInput("the fuel runs out before the function is specialised, so it has no code")
    graphs = compilation.graphs
    if args.stage not in _STAGES and args.stage not in graphs:
        names = ", ".join(["cfg", *graphs, *_STAGES])
        raise BadInput(f"invalid choice of stage: {args.stage!r}; this function has {names}")
    print(_STAGES[args.stage](compilation) if args.stage in _STAGES else graphs[args.stage])
    return Status.SUCCESS
