"""An interrupted run resumes with the same result, and never mixes in other work."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

from weedscout.batch import detect_files
from weedscout.batch.jobs import Job
from weedscout.batch.runner import Runner
from weedscout.load import model_from_bytes
from weedscout.storage import is_unfinished
from weedscout.storage.cache import Cache

pytestmark = pytest.mark.usefixtures("stand_in_as_default")

KILLED_AFTER_THREE = """
import os, sys
from weedscout import load_model
from weedscout.batch import detect_files
def kill(stage, done, total):
    if (stage, done) == ("Writing", 3):
        os.kill(os.getpid(), 9)
detect_files(*sys.argv[1:3], load_model(sys.argv[3]), progress=kill)
"""


@pytest.fixture
def photos(save, tmp_path):
    for shift in range(5):
        save(f"in/{shift}.bmp", shift)
    return tmp_path / "in"


@pytest.fixture
def interrupted(photos, stand_in, tmp_path):
    """The output folder of a run that was stopped by Ctrl-C after three photos."""

    def stop(stage, done, total):
        if (stage, done) == ("Writing", 3):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        detect_files(photos, tmp_path / "out", stand_in, progress=stop)
    return tmp_path / "out"


def test_a_killed_run_resumes_with_the_same_files(run, photos, stand_in_file, contents, tmp_path):
    out = tmp_path / "out"
    command = [sys.executable, "-c", KILLED_AFTER_THREE, photos, out, stand_in_file]
    assert subprocess.run(command, check=False).returncode != 0
    assert {name.split("/")[0] for name in contents(out)} == {"masks", "overlays"}
    written = (out / "masks/0.png").stat().st_mtime_ns

    assert "Resumed: 5 " in run("detect", photos, "-o", out).out
    run("detect", photos, "-o", tmp_path / "fresh")
    assert contents(out) == contents(tmp_path / "fresh")
    assert (out / "masks/0.png").stat().st_mtime_ns == written
    assert not list(out.rglob(".draft-*"))
    assert not is_unfinished(out)


@pytest.mark.parametrize(
    ("change", "resumed"),
    [("photo", 4), ("torn checkpoint", 4), ("lost mask", 5), ("sensitivity", 5), ("model", 0)],
)
def test_only_unchanged_work_is_reused(
    interrupted, photos, save, stand_in, contents, change, resumed
):
    options = {"sensitivity": 0.999} if change == "sensitivity" else {}
    if change == "photo":  # of the same size, and with its old date
        before = (photos / "1.bmp").stat()
        os.utime(save("in/1.bmp", 7), ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "torn checkpoint":
        os.truncate(next(interrupted.rglob("*.arrays")), 500)
    elif change == "lost mask":
        (interrupted / "masks/1.png").unlink()
    elif change == "model":
        stand_in = stand_in.with_info(working_size=320)

    assert detect_files(photos, interrupted, stand_in, **options).resumed == resumed
    if change == "model":
        shutil.rmtree(interrupted / "earlier")
    detect_files(photos, interrupted.with_name("fresh"), stand_in, **options)
    assert contents(interrupted) == contents(interrupted.with_name("fresh"))


def test_a_stopped_run_leaves_no_tables_of_the_run_before(
    photos, stand_in, tmp_path, request, contents
):
    detect_files(photos, tmp_path / "out", stand_in, sensitivity=0.9)
    left = contents(request.getfixturevalue("interrupted"))
    assert sorted(name for name in left if not name.startswith("overlays")) == [
        f"masks/{number}.png" for number in range(3)
    ]


def kept_jobs(folder):
    return set(folder.rglob("*.arrays"))


def test_work_outlives_a_drive_that_drops_out(save, stand_in, contents, tmp_path):
    drive, gone, out = tmp_path / "drive", tmp_path / "gone", tmp_path / "out"
    photos = [save(f"drive/{shift}.bmp", shift) for shift in range(5)]
    here, one_thread = save("here.bmp", 6), model_from_bytes(stand_in.data, threads=1)

    def unplug(stage, done, total):
        # A photo that is open cannot be moved on Windows.
        while done == 1 and drive.exists():
            with suppress(PermissionError):
                drive.rename(gone)

    first = detect_files(photos, out, one_thread, progress=unplug)
    finished = len(kept_jobs(out))
    assert first.failures and 0 < finished < 5
    assert not is_unfinished(out)
    assert len(detect_files([*photos, here], out, stand_in).failures) == 5
    gone.rename(drive)
    last = detect_files([*photos, here], out, stand_in)
    assert (last.failures, last.resumed) == ([], finished + 1)


@pytest.mark.parametrize("beside", [[], ["damaged.jpg"]])
def test_work_that_no_rerun_would_use_does_not_pile_up(save, stand_in, tmp_path, beside):
    for name in beside:
        (tmp_path / name).write_bytes(b"not a photo")
    out, kept = tmp_path / "out", []
    for shift in range(2):
        detect_files([save("a.bmp", shift), *(tmp_path / name for name in beside)], out, stand_in)
        kept.append(kept_jobs(out))
    assert len(kept[0]) == len(kept[1]) > 0
    assert not kept[0] & kept[1]


def test_the_work_of_other_code_is_never_reused(save, stand_in, tmp_path, monkeypatch):
    photo, out = save("a.bmp"), tmp_path / "out"
    assert [detect_files(photo, out, stand_in).resumed for _ in range(2)] == [0, 1]
    before = kept_jobs(out)
    monkeypatch.setattr("weedscout.batch.folder._release", lambda: "upgraded")
    assert detect_files(photo, out, stand_in).resumed == 0
    assert not before & kept_jobs(out)


def test_a_job_that_is_not_kept_leaves_no_trace(stand_in, tmp_path):
    job = Job("a", partial(number_job, 7), is_kept=False)
    with Runner(stand_in, Cache(tmp_path)) as runner:
        results = [*runner.run([job]), *runner.run([job]), runner.run_here(job)]
    assert [each["number"] for each in results] == [7, 7, 7]
    assert (runner.resumed, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.parametrize(("is_kept", "cores"), [(True, 1), (False, 2)])
def test_the_model_is_loaded_again_only_for_jobs_that_run_it(stand_in, tmp_path, is_kept, cores):
    jobs = [Job(key, lambda model: number_job(model.network.cores, model), is_kept) for key in "ab"]
    with Runner(model_from_bytes(stand_in.data, threads=2), Cache(tmp_path)) as runner:
        assert [each["number"] for each in runner.run(jobs)] == [cores, cores]


def number_job(number, model):
    return {"number": np.array(number)}


def test_the_runner_keeps_the_order_and_takes_few_jobs_ahead(stand_in, tmp_path):
    taken = []

    def jobs():
        for number in range(300):
            taken.append(number)
            yield Job(str(number), partial(number_job, number))

    with Runner(model_from_bytes(stand_in.data, threads=3), Cache(tmp_path)) as runner:
        for number, result in enumerate(runner.run(jobs())):
            assert result["number"] == number
            assert len(taken) - number < 10
    assert number == 299
