"""`hooplc prove`: a verdict on each rewrite, on standard output."""

import argparse
import math
import sys
from contextlib import redirect_stdout

from hooplc.cli.status import BadInput, Status
from hooplc.cli.targets import add_target, load_target
from hooplc.dispatch.imports import require_our_packages


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "An argument may also be a type of number, such as int or float32."
    parser.add_argument(
        "--timeout",
        type=float,
        default=20.0,
        metavar="SECONDS",
        help="the solver's time for each rewrite (default: 20)",
    )
    add_target(parser)


def main(args: argparse.Namespace) -> int:
    if not 0 < args.timeout < math.inf:
        raise BadInput(f"--timeout must be a positive number of seconds, not {args.timeout}")
    function, arguments, keywords = load_target(args, takes_types=True)
    require_our_packages()
    from hooplc.debugging.proving import prove
    from hooplc.debugging.subjects import by_position

    types = by_position(function.py_func, arguments, keywords)
    try:
        with redirect_stdout(sys.stderr):
            proof = prove(function, types, timeout=args.timeout)
    except ModuleNotFoundError as missing:
        if missing.name != "z3":
            raise
        raise BadInput(str(missing)) from None
    print(proof)
    return Status.FAILED if proof.refuted else Status.SUCCESS
