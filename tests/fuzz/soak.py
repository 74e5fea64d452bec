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

from tests.fuzz.oracle import check
from tests.fuzz.programs import library_program, random_program

BATCH = 200


def check_batch(generate, seeds, current, calls, faults, fired):
    counts = Counter()
    for current.value in seeds:
        faulthandler.dump_traceback_later(30, exit=True)
        program = generate(random.Random(current.value))
        try:
            compared, rules = check(program, current.value)
            calls.value += compared
            counts.update(rules)
        except Exception as error:
            faults.value += 1
            source = "" if isinstance(error, AssertionError) else program.source
            print(
                f"=== seed {current.value}: {type(error).__name__}: {error}\n{source}", flush=True
            )
    fired.put(counts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--library", action="store_true", help="loops that call NumPy's functions")
    args = parser.parse_args()
    generate = library_program if args.library else random_program
    current, calls, faults = shared = [multiprocessing.Value("q") for _ in range(3)]
    fired, counts = multiprocessing.SimpleQueue(), Counter()
    start, stop = args.first, args.first + args.count
    while start < stop:
        seeds = range(start, min(start + BATCH, stop))
        current.value = start
        child = multiprocessing.Process(target=check_batch, args=(generate, seeds, *shared, fired))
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
