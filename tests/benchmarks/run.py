"""Measure speed and memory.

Each measurement is made in a process of its own, on one thread unless it says otherwise, after a
warm-up that leaves the kernels cached. Tables are printed as Markdown.
"""

import argparse
import importlib

SUITES = (
    "peers",
    "formulas",
    "networks",
    "window",
    "opening",
    "waits",
    "actions",
    "commands",
    "readers",
    "models",
)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; default: all")
    parser.add_argument("--seed", type=int, default=1, help="for the random instances")
    parser.add_argument("--only", default="", help="a pattern that the names of rows must contain")
    arguments = parser.parse_args()
    for suite in arguments.suites or SUITES:
        if suite not in SUITES:
            parser.error(f"unknown suite {suite}")
        rows = importlib.import_module(f"{suite}_suite").rows(arguments.seed, arguments.only)
        header = next(rows)
        print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
