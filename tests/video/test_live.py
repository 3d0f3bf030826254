import threading
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from weedscout.errors import PhotoError
from weedscout.images import video_clock
from weedscout.video import Tracker, camera, newest

pytestmark = pytest.mark.usefixtures("stand_in_as_default")


def test_a_slow_consumer_gets_the_newest_frame_and_no_backlog():
    busy, burst_over, resumed = (threading.Event() for _ in range(3))

    def source():
        buffer = np.zeros((2, 2, 3), np.uint8)
        for index in range(200):
            if index == 1:
                busy.wait()
            buffer[:] = index
            yield buffer
        buffer[:] = 0
        burst_over.set()
        resumed.wait()

    frames = newest(source())
    first = next(frames)
    busy.set()
    burst_over.wait()
    second = next(frames)
    resumed.set()
    assert [(each.index, each.rgb.max()) for each in (first, second)] == [(0, 0), (199, 199)]
    assert first.time_s == 0 < second.time_s
    assert list(frames) == []


def test_a_failing_source_raises_after_its_last_frame(pictures):
    def source():
        yield pictures[0]
        raise OSError("unplugged")

    frames = newest(source())
    assert next(frames).index == 0
    with pytest.raises(OSError, match="unplugged"):
        next(frames)


def test_a_camera_gives_rgb_and_is_released_when_the_loop_is_left(fake_camera, pictures):
    device = fake_camera(pictures[:1] * 10_000)
    for frame in camera(0):
        assert np.array_equal(frame.rgb, pictures[0])
        break
    assert device.released
    assert device.settings[cv2.CAP_PROP_FRAME_WIDTH] == 1280


def test_a_camera_is_opened_where_macos_can_ask_for_it(fake_camera, pictures, monkeypatch):
    device, threads = fake_camera(pictures[:1] * 10_000), []
    monkeypatch.setattr(
        cv2, "VideoCapture", lambda number: threads.append(threading.current_thread()) or device
    )
    next(camera(0))
    assert threads == [threading.main_thread()]


def test_frames_are_timed_finely_on_the_clock_that_controllers_read(pictures, monkeypatch):
    """As on Windows, the shared clock moves in ticks, and the fine one has another zero."""
    tick, true, taken = 1 / 64, [500.0], threading.Semaphore()

    def read():
        true[0] += 1e-6
        return true[0]

    def source():
        for index in range(4):
            taken.acquire()
            true[0] = 501 + 0.02 * index
            yield pictures[0]

    clocks = SimpleNamespace(
        monotonic=lambda: read() // tick * tick, perf_counter=lambda: read() - 99
    )
    monkeypatch.setattr(video_clock, "time", clocks)
    frames = [taken.release() or frame for frame in newest(source())]
    assert [each.time_s for each in frames] == pytest.approx([0, 0.02, 0.04, 0.06], abs=1e-3)
    assert [each.arrived - each.time_s for each in frames] == pytest.approx([501] * 4, abs=1e-3)


def test_a_missing_camera_is_named(fake_camera):
    fake_camera([])
    with pytest.raises(PhotoError, match="camera:3: no such camera"):
        next(camera(3))


def test_any_iterable_of_frames_is_followed_lazily(stand_in, pictures, painted_strip, tmp_path):
    cv2.imwrite(tmp_path / "a.png", pictures[0][..., ::-1])
    frames = iter([pictures[0], tmp_path / "a.png", "never read"])
    results = Tracker(stand_in).follow(frames)
    first, second = next(results), next(results)
    assert (first.index, first.time_s, second.index) == (0, 0, 1)
    assert np.array_equal(first.mask, painted_strip[:, :320])
    assert first.plants.id.tolist() == second.plants.id.tolist()
    assert second.overlay().shape == pictures[0].shape
    assert next(frames) == "never read"
