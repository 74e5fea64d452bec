"""`hooplc prove`: a verdict on each rewrite, on standard output."""

import argparse
import sys
from contextlib import redirect_stdout

import hooplc
from hooplc.cli.status import BadInput, Status
from hooplc.cli.targets import add_target, load_target, seconds


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "An argument may also be a type of number, such as int or float32."
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=20.0,
        metavar="SECONDS",
        help="the solver's time for each rewrite (default: 20)",
    )
    add_target(parser)


def main(args: argparse.Namespace) -> int:
    target = load_target(args, takes_types=True)
    try:
        with redirect_stdout(sys.stderr):
            proof = hooplc.prove(target.function, target.bound, timeout=args.timeout)
    except ModuleNotFoundError as missing:
        if missing.name != "z3":
            raise
        raise BadInput(str(missing)) from None
    print(proof)
    return Status.FAILED if proof.refuted else Status.SUCCESS
