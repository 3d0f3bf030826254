import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as drawn

from weedscout.storage.cache import Cache
from weedscout.storage.packing import packed, unpacked

KINDS = drawn.boolean_dtypes() | drawn.integer_dtypes() | drawn.floating_dtypes()
ARRAYS = drawn.arrays(
    KINDS | drawn.unicode_string_dtypes(), drawn.array_shapes(min_dims=0, min_side=0)
)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.dictionaries(st.text(), ARRAYS | ARRAYS.map(np.transpose), max_size=4))
def test_arrays_come_back_as_they_were(arrays):
    back = unpacked(b"".join(packed(arrays)))
    assert list(back) == list(arrays)
    for name, each in arrays.items():
        np.testing.assert_array_equal(back[name], each, strict=True)
        assert back[name].flags.writeable


@pytest.mark.parametrize("damage", ["empty", "cut short", "one wrong byte", "zeros"])
def test_a_damaged_result_counts_as_missing(tmp_path, damage):
    cache, values = Cache(tmp_path), np.random.default_rng(0).random(1000)
    cache.save("key", {"values": values, "every other": values[::2]})
    assert np.array_equal(cache.load("key")["every other"], values[::2])
    (file,) = tmp_path.iterdir()
    data = file.read_bytes()
    file.write_bytes(
        {
            "empty": b"",
            "cut short": data[:-100],
            "one wrong byte": data[:4000] + bytes([data[4000] ^ 1]) + data[4001:],
            "zeros": bytes(len(data)),
        }[damage]
    )
    assert cache.load("key") is None
