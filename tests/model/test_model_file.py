import json

import numpy as np
import onnx
import pytest

import weedscout
from weedscout import WeedscoutError
from weedscout.synthetic import draw_field


def with_metadata(model, path, change):
    graph = onnx.load_from_string(model.data)
    (entry,) = graph.metadata_props
    entry.value = json.dumps(json.loads(entry.value) | change)
    onnx.save(graph, path)
    return path


def test_a_saved_model_gives_the_same_result(model, tmp_path):
    rgb, _ = draw_field(size=(320, 240))
    model.save(tmp_path / "copy.onnx")
    copy = weedscout.load_model(tmp_path / "copy.onnx")
    assert copy.info == model.info
    assert np.array_equal(copy.detect(rgb).mask, model.detect(rgb).mask)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "newer weedscout"),
        ({"classes": ["tree"]}, "damaged"),
        ({"settings": {"crop_slope": "steep"}}, "damaged"),
    ],
)
def test_metadata_that_cannot_be_used_is_named(model, tmp_path, change, message):
    with pytest.raises(WeedscoutError, match=message):
        weedscout.load_model(with_metadata(model, tmp_path / "odd.onnx", change))


def test_other_files_are_refused(model, tmp_path):
    graph = onnx.load_from_string(model.data)
    graph.ClearField("metadata_props")
    onnx.save(graph, tmp_path / "foreign.onnx")
    (tmp_path / "cut.onnx").write_bytes(model.data[:5000])
    for name, message in [
        ("foreign.onnx", "not a weedscout model"),
        ("cut.onnx", "not a readable"),
        ("absent.onnx", "No such file"),
    ]:
        with pytest.raises(WeedscoutError, match=f"{name}.*{message}"):
            weedscout.load_model(tmp_path / name)
