"""What most users need comes first in a command's help."""

import re

import pytest


@pytest.mark.parametrize(
    ("command", "title", "first"),
    [("detect", "On a robot", "--focal-px"), ("train", "Papers' methods", "--method")],
)
def test_the_specialists_options_come_last(run, command, title, first):
    before, _, after = run(command, "--help").out.partition(title)
    assert "--output" in before
    assert re.search(r"--[a-z-]+", after)[0] == first
    assert all(each.startswith(title) for each in re.findall(r"[╭┌]─ (.*)", after))
