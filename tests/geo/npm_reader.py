"""Reading ISOXML back with an independent library."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def read_with_npm(tmp_path):
    if not (shutil.which("node") and (HERE / "node_modules/isoxml").is_dir()):
        reason = "needs Node.js and: npm install --no-package-lock --prefix tests/geo"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    def read(*folders):
        archives = []
        for index, source in enumerate(folders):
            shutil.copytree(source, tmp_path / f"{index}/TASKDATA", copy_function=shutil.copyfile)
            (tmp_path / f"{index}/TASKDATA").chmod(0o755)
            archives.append(
                shutil.make_archive(tmp_path / str(index), "zip", tmp_path / str(index))
            )
        return json.loads(subprocess.check_output(["node", HERE / "read_isoxml.js", *archives]))

    return read
