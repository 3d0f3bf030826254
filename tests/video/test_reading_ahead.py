import pytest

from weedscout.load import model_from_bytes
from weedscout.video import Frame, Tracker


@pytest.mark.parametrize(("is_recorded", "ahead"), [(True, 2), (False, 0)])
def test_only_recorded_frames_are_taken_ahead_and_no_result_changes(
    stand_in, pictures, is_recorded, ahead
):
    def lines(threads):
        frames = [Frame(rgb, n, n / 10, None, is_recorded) for n, rgb in enumerate(pictures[:5])]
        taken = []
        source = (taken.append(frame) or frame for frame in frames)
        tracker = Tracker(model_from_bytes(stand_in.data, threads=threads))
        return [(len(taken), frame.json_line()) for frame in tracker.follow(source)]

    one_by_one = lines(1)
    assert [taken for taken, _ in one_by_one] == [1, 2, 3, 4, 5]
    assert lines(2) == [(min(5, taken + ahead), line) for taken, line in one_by_one]
