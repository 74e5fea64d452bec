"""Measure the compiler beside Numba, in one run, and print the tables of docs/benchmarks.md."""

import argparse
import sys
from itertools import groupby

from benchmarks.compiler import report
from benchmarks.compiler.contenders import CONTENDERS, kernels
from benchmarks.compiler.kernel_runs import Failure, Row, measure


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compiler", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help="kernels, modules of them, 'plain', 'spellings' or 'start-up' (default: all)",
    )
    parser.add_argument(
        "--full", action="store_true", help="add CPython, checked Numba and the MLIR back end"
    )
    parser.add_argument(
        "--avx2", action="store_true", help="run the kernels with AVX-512 hidden from everything"
    )
    parser.add_argument("--chart", metavar="FILE", help="also draw the run times")
    args = parser.parse_args()
    every, sections = list(kernels()), {"spellings": _spellings, "start-up": _start_up}
    if unknown := set(args.names).difference(sections, *(kernel.names for kernel in every)):
        parser.error(f"no kernel is named {' or '.join(sorted(unknown))}")

    chosen = [each for each in every if not args.names or each.names & set(args.names)]
    keys = list(CONTENDERS) if args.full else ["hooplc", "numba"]
    rows: list[Row] = []
    failures: list[Failure] = []
    for _module, of_one_kind in groupby(chosen, lambda kernel: kernel.module):
        for found in measure(list(of_one_kind), keys, avx2=args.avx2):
            (rows if isinstance(found, Row) else failures).append(found)
            print(report.line(found), file=sys.stderr, flush=True)

    print(report.setting(avx2=args.avx2))
    if rows:
        print(f"\n## Summary\n\n{report.summary(rows)}\n\n## Kernels\n\n{report.details(rows)}")
    if beyond := [each for each in failures if not each.is_ours]:
        top = report.heading("Kernel", "hooplc, as a multiple of CPython")
        print("\n## Kernels that Numba refuses\n", top, *map(report.line, beyond), sep="\n")
    if faults := [each for each in failures if each.is_ours]:
        print("\n## Faults\n", *map(report.line, faults), sep="\n")
    if rows and args.chart:
        report.draw(rows, args.chart)
    for name, section in sections.items():
        if name in args.names or not (args.names or args.avx2):
            print(f"\n{section()}", flush=True)
    return int(bool(faults))


# The contenders' processes import this module too, and must load only their own compiler.


def _spellings() -> str:
    from benchmarks import spellings

    lines = [report.heading("Computation", "Spellings", "Slowest, as a multiple of the quickest")]
    for family in spellings.FAMILIES:
        ratios = spellings.ratios(family)
        title = family.__doc__.splitlines()[0].rstrip(".")
        lines.append(report.table_line(title, len(ratios), f"{max(ratios.values()):.2f}"))
    return "## Spellings\n\n" + "\n".join(lines)


def _start_up() -> str:
    from benchmarks.compiler import latency

    lines = [report.heading("", "hooplc", "Numba", "Ratio")]
    for title, unit, scale, measured in [
        ("A script with one small loop", "ms", 1e3, lambda: latency.whole_process(cache=False)),
        ("The same with `cache=True`", "ms", 1e3, lambda: latency.whole_process(cache=True)),
        ("One call with an array", "ns", 1e9, latency.one_call),
        ("Compiling 1,000 if/else statements", "ms", 1e3, lambda: latency.long_function(1000)),
    ]:
        ours, numba = measured()
        over, under = ("over ", "under ") if numba == latency.PATIENCE else ("", "")
        times = f"{ours * scale:,.0f} {unit}", f"{over}{numba * scale:,.0f} {unit}"
        lines.append(report.table_line(title, *times, f"{under}{ours / numba:.2f}"))
    return "## Start-up and calls\n\n" + "\n".join(lines)


if __name__ == "__main__":
    sys.exit(main())
