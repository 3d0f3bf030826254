import numpy as np
import pytest

from weedscout.core.mats import in_mats

SIZE = (2000, 2000)


def matted(places, side_cm):
    """On 20 by 20 m, at a centimetre a pixel."""
    return in_mats(np.array(places, float), np.full(len(places), side_cm**2), SIZE, 4e6, 10)


@pytest.mark.parametrize("side_cm", [30, 40, 80])
def test_a_few_large_weeds_are_no_mat(side_cm):
    assert not matted([(x, 1025) for x in range(225, 2000, 400)], side_cm).any()


@pytest.mark.parametrize(("apart", "side_cm"), [(10, 8), (50, 45), (300, 200)])
def test_weeds_that_cover_a_stretch_of_ground_are_a_mat_in_pieces_of_any_size(apart, side_cm):
    places = [(x, y) for x in range(505, 800, apart) for y in range(505, 800, apart)]
    assert np.mean(matted(places, side_cm)) > 0.85
