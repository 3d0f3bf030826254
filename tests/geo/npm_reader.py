"""Reading ISOXML back with an independent library."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def read_with_npm(tmp_path_factory):
    if not (shutil.which("node") and (HERE / "node_modules/isoxml").is_dir()):
        reason = "needs Node.js and: npm install --no-package-lock --prefix tests/geo"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    def read(*folders):
        archives = []
        for source in folders:
            copy = tmp_path_factory.mktemp("isoxml")
            shutil.copytree(source, copy / "TASKDATA", copy_function=shutil.copyfile)
            (copy / "TASKDATA").chmod(0o755)
            archives.append(shutil.make_archive(copy, "zip", copy))
        return json.loads(subprocess.check_output(["node", HERE / "read_isoxml.js", *archives]))

    return read
