"""One fault for each analysis that `hooplc check` ships with. Nothing here is called."""

import os
import sys


def show(name):
    os.system(f"cat {name}")


def parse_count(text):
    total = 0
    try:
        count = int(text)
    except ValueError:
        print("not a number")
    return count


def main():
    show(sys.argv[1])
