"""Measure the compiler beside Numba, in one run, and print Markdown tables."""

import argparse
from itertools import groupby

from benchmarks.compiler import report
from benchmarks.compiler.contenders import CONTENDERS, kernels
from benchmarks.compiler.kernel_runs import measure


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compiler", description=__doc__)
    parser.add_argument("names", nargs="*", help="kernels, or modules of them (default: all)")
    parser.add_argument(
        "--full",
        action="store_true",
        help="add CPython, checked Numba, the MLIR back end and latency",
    )
    parser.add_argument("--avx2", action="store_true", help="hide AVX-512 from every contender")
    parser.add_argument("--chart", metavar="FILE", help="also draw the run times")
    args = parser.parse_args()
    chosen = [each for each in kernels() if not args.names or set(each[:2]) & set(args.names)]
    if not chosen:
        parser.error(f"no kernel is named {' or '.join(args.names)}")

    keys = list(CONTENDERS) if args.full else ["hooplc", "numba"]
    rows = []
    for _module, of_one_kind in groupby(chosen, lambda kernel: kernel.module):
        for row in measure(list(of_one_kind), keys, avx2=args.avx2):
            if not rows:
                print(report.heading(row))
            rows.append(row)
            print(report.line(row), flush=True)
    print(f"\n{report.summary(rows)}")
    if args.chart:
        report.draw(rows, args.chart)
    if args.full:
        _print_latency()


def _print_latency() -> None:
    from benchmarks.compiler import latency  # the contenders' processes import this module too

    print("\n| | hooplc | Numba | Ratio |\n| --- | ---: | ---: | ---: |")
    for title, unit, scale, measured in [
        ("A script with one small loop", "ms", 1e3, lambda: latency.whole_process(cache=False)),
        ("The same with `cache=True`", "ms", 1e3, lambda: latency.whole_process(cache=True)),
        ("One call with an array", "ns", 1e9, latency.one_call),
        ("Compiling 1,000 if/else statements", "ms", 1e3, lambda: latency.long_function(1000)),
    ]:
        ours, numba = measured()
        over, under = ("over ", "under ") if numba == latency.PATIENCE else ("", "")
        times = f"{ours * scale:,.0f} {unit}", f"{over}{numba * scale:,.0f} {unit}"
        print(report.table_line(title, *times, f"{under}{ours / numba:.2f}"), flush=True)


if __name__ == "__main__":
    main()
