"""Check many random programs: `python -m tests.fuzz.soak FIRST_SEED COUNT`.

Batches run in child processes, so that a crash or a hang is one more fault with a seed.
It ends with the number of programs in which each rule fired.
"""

import argparse
import faulthandler
import multiprocessing
import random
import sys
from collections import Counter
from functools import partial

from tests.fuzz.containers import check_container_seed
from tests.fuzz.instances import check_instance_seed
from tests.fuzz.oracle import check
from tests.fuzz.programs import library_program, random_program

BATCH = 200


def check_generated(generate, seed):
    program = generate(random.Random(seed))
    try:
        return check(program, seed)
    except AssertionError:
        raise
    except Exception as error:
        raise AssertionError(f"{type(error).__name__}: {error}\n{program.source}") from error


def check_batch(check_seed, seeds, current, calls, faults, fired):
    counts = Counter()
    for current.value in seeds:
        faulthandler.dump_traceback_later(30, exit=True)
        try:
            compared, rules = check_seed(current.value)
            calls.value += compared
            counts.update(rules)
        except Exception as error:
            faults.value += 1
            print(f"=== seed {current.value}: {type(error).__name__}: {error}", flush=True)
    fired.put(counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--library", action="store_true", help="loops that call NumPy's functions")
    parser.add_argument("--containers", action="store_true", help="lists, dicts, sets and `try`")
    parser.add_argument("--instances", action="store_true", help="classes and generators")
    args = parser.parse_args()
    generate = library_program if args.library else random_program
    checker = check_container_seed if args.containers else partial(check_generated, generate)
    checker = check_instance_seed if args.instances else checker
    current, calls, faults = shared = [multiprocessing.Value("q") for _ in range(3)]
    fired, counts = multiprocessing.SimpleQueue(), Counter()
    start, stop = args.first, args.first + args.count
    while start < stop:
        seeds = range(start, min(start + BATCH, stop))
        current.value = start
        child = multiprocessing.Process(target=check_batch, args=(checker, seeds, *shared, fired))
        child.start()
        child.join()
        if child.exitcode:
            faults.value += 1
            print(f"=== seed {current.value}: exit status {child.exitcode}", flush=True)
        else:
            counts += fired.get()
        start = current.value + 1
    for rule, count in counts.most_common():
        print(f"{count:7} programs used {rule}")
    print(f"{args.count} programs, {calls.value} calls compared, {faults.value} faults")
    return bool(faults.value)


if __name__ == "__main__":
    sys.exit(main())
