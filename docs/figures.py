"""Measure the tables of accuracy.md again: `python docs/figures.py [WORD...]`.

A line that holds only a benchmark's command gets that command's table above it. With words, only
the commands that hold one of them are run. The sentences around the tables are left alone.
"""

import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).with_name("accuracy.md")
TABLE = r"(?:^\|.*\n)+"


def refresh(command: str) -> None:
    arguments = [sys.executable, *command.split()[1:]]
    printed = subprocess.check_output(arguments, cwd=PAGE.parents[1], encoding="utf-8")
    print(command, printed, sep="\n", flush=True)
    (table,) = re.findall(TABLE, printed, re.MULTILINE)
    old = re.compile(rf"(?:{TABLE}\n)?^`{re.escape(command)}`$", re.MULTILINE)
    PAGE.write_text(old.sub(lambda _: f"{table}\n`{command}`", PAGE.read_text("utf-8")), "utf-8")


for command in re.findall(r"^`(python -m benchmarks[^`]*)`$", PAGE.read_text("utf-8"), re.M):
    if any(word in command for word in sys.argv[1:] or [""]):
        refresh(command)
