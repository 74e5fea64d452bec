"""Graphs and liveness for the standard library, beside beniget's def-use chains.

Both start from the text of each file, and take turns file by file, so the ratio holds on a busy
machine. Run it as `python benchmarks/graphs.py [--every N]`.
"""

import argparse
import sys
import sysconfig
import warnings
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from time import process_time

import beniget
import gast

import cfg

SKIPPED = {"test", "tests", "site-packages", "idle_test"}


def with_cfg(source, filename):
    return len([cfg.live_variables(graph) for graph in cfg.graphs_in(source, filename)])


def with_beniget(source, filename):
    with redirect_stdout(StringIO()):  # it prints each name that it cannot resolve
        beniget.DefUseChains(filename).visit(gast.parse(source))


def timed(analyse, *arguments):
    start = process_time()
    result = analyse(*arguments)
    return process_time() - start, result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one file in N")
    root = Path(sysconfig.get_path("stdlib"))
    paths = [p for p in sorted(root.rglob("*.py")) if not SKIPPED & set(p.relative_to(root).parts)]
    paths = paths[:: parser.parse_args().every]
    warnings.simplefilter("ignore")
    ours = theirs = functions = failures = 0
    for path in paths:
        source = path.read_bytes()
        seconds, count = timed(with_cfg, source, str(path))
        try:
            theirs += timed(with_beniget, source, str(path))[0]
        except Exception:  # such a file counts on neither side
            failures += 1
        else:
            ours, functions = ours + seconds, functions + count
    print(
        f"{functions:,} functions in {len(paths) - failures:,} files; beniget fails on {failures}"
    )
    print(f"cfg {ours:.1f} s, beniget {theirs:.1f} s, ratio {ours / theirs:.2f}")
    return int(ours > theirs)


if __name__ == "__main__":
    sys.exit(main())
