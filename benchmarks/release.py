"""The other yardstick: the last release, taken from this repository's history."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.inputs import CACHE
from benchmarks.timing import environment_for
from weedscout.classes import Rgb

_COMMIT = "0c0d3eb"
RELEASE = f"commit {_COMMIT}"

_DETECT_ON_REQUEST = """
import sys, numpy, weedscout
model, frames = weedscout.load_model(device="cpu"), numpy.load(sys.argv[1])
for line in sys.stdin:
    print(model.detect(frames[int(line)]).mask.size, flush=True)
"""


def release_source() -> Path:
    """The folder from which it is imported, unpacked on first use."""
    folder = CACHE / _COMMIT
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            archive = Path(scratch, "release.zip")
            command = ["git", "archive", "-o", str(archive), _COMMIT, "src"]
            subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
            shutil.unpack_archive(archive, scratch)
            Path(scratch, "src").rename(folder)
    return folder


@contextmanager
def release_detecting(frames: list[Rgb], scratch: Path) -> Iterator[Callable[[int], object]]:
    """A call that has it detect the frame of some index. It runs in a process of its own."""
    np.save(scratch / "frames.npy", frames)
    command = [sys.executable, "-c", _DETECT_ON_REQUEST, str(scratch / "frames.npy")]
    with subprocess.Popen(
        command,
        env=environment_for(release_source()),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def detect(index: int) -> int:
            assert process.stdin and process.stdout
            print(index, file=process.stdin, flush=True)
            return int(process.stdout.readline())

        yield detect
