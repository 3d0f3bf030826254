"""Print the speed table in Markdown: its main rows, those that are named, or `all`.

The main rows take under 4 minutes. The targets follow the table, each as met or missed.
"""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks import rows
from benchmarks.inputs import DATA
from weedscout.segment.runtime import usable_cores

CORES = 2
HEADLINES = (rows.frame, rows.video, rows.folder, rows.mosaic, rows.teaching)
OTHERS = (rows.vgg16, rows.batch, rows.scale, rows.startup, rows.crowded)
ROWS = {row.__name__: row for row in (*HEADLINES, *OTHERS)}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    chosen = parser.parse_args().rows or [row.__name__ for row in HEADLINES]
    chosen = list(ROWS) if chosen == ["all"] else chosen
    if unknown := set(chosen) - set(ROWS):
        parser.error(f"no row is called {', '.join(unknown)}; choose from {', '.join(ROWS)}")
    if not DATA.is_dir():
        raise SystemExit("The benchmarks need the real photos in ../shared/data.")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])

    print(
        f"{usable_cores()} cores, {platform.machine()}, Python {platform.python_version()}, "
        f"ONNX Runtime {version('onnxruntime')}\n"
    )
    print("| Work | Takes | Against | Takes | Ratio |\n|---|--:|---|--:|---|")
    targets = []
    for name in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            for *cells, target in ROWS[name](Path(scratch)):
                print(f"| {' | '.join(cells)} |", flush=True)
                targets += [f"- {cells[0]}: {target}"] * bool(target)
    print("", *targets, sep="\n")


main()
