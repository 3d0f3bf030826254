"""The command line of a benchmark that has several parts."""

import argparse
from collections.abc import Callable, Iterator

from weedscout import Model, load_model


def run_parts(module: str, about: str | None, *parts: Callable[[Model], Iterator[str]]) -> None:
    """Print the lines of the parts that are named, or of all."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(f"python -m benchmarks.{module}", description=about)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(named))
    parser.add_argument("--model", "-m")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    for name in arguments.parts or named:
        for line in named[name](model):
            print(line, flush=True)
