"""The network in 8-bit integers, which a CPU runs nearly twice as fast."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnx.inliner
import onnx.parser
from onnxruntime import quantization

from weedscout.classes import Rgb
from weedscout.models.file import model_bytes
from weedscout.models.maps import STRIDE, pad_to
from weedscout.models.pixel import PixelModel
from weedscout.models.runtime import Network
from weedscout.training.pixel.network import PIXEL_MEAN, PIXEL_SPREAD

_LOGITS = [{"rmin": np.float32(-8), "rmax": np.float32(8)}]
_RANGES = {
    "normalised": [
        {"scale": np.array(1 / PIXEL_SPREAD, "f4"), "zero_point": np.array(PIXEL_MEAN, "u1")}
    ],
    # Beyond these a logit says nothing more, and within them it needs fine steps.
    **dict.fromkeys(("plant", "kind", "stem_map"), _LOGITS),
}
_DOUBLED = """
<domain: "own", opset_import: ["" : 18]>
Doubled (planes) => (doubled) {
    cells = Transpose <perm = [0, 2, 3, 1]> (planes)
    zero = Constant <value_int = 0> ()
    one = Constant <value_int = 1> ()
    two = Constant <value_int = 2> ()
    shape = Shape (cells)
    height = Gather (shape, one)
    width = Gather (shape, two)
    new_height = Mul (height, two)
    new_width = Mul (width, two)
    new_rows = Range (zero, new_height, one)
    new_columns = Range (zero, new_width, one)
    rows = Div (new_rows, two)
    columns = Div (new_columns, two)
    wide = Gather <axis = 2> (cells, columns)
    large = Gather <axis = 1> (wide, rows)
    doubled = Transpose <perm = [0, 3, 1, 2]> (large)
}
"""


def quantised(model: PixelModel, pictures: Iterable[Rgb]) -> PixelModel:
    """A model from `to_model` in integers, whose ranges suit such pictures at the working scale.

    The exact weights stay in the file, beside the graph, for the next fine-tuning.
    """
    with TemporaryDirectory() as folder:
        file = Path(folder, "model.onnx")
        file.write_bytes(model.data)
        quantization.quant_pre_process(file, file, skip_symbolic_shape=True)
        quantization.quantize_static(
            file,
            file,
            _Reader(pictures),
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            # Without VNNI, x86 overflows on weights of more than 7 bits.
            reduce_range=True,
            extra_options={"TensorQuantOverrides": _RANGES},
        )
        graph = onnx.load(file)
    graph = _double_by_gathering(graph)
    graph.ClearField("metadata_props")
    exact = onnx.load_from_string(model.data).graph.initializer
    graph.training_info.add().initialization.initializer.extend(exact)
    data = model_bytes(graph, model.info)
    return PixelModel(Network(data, model.network.name, "cpu", None), model.info)


def _double_by_gathering(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX Runtime resizes integers byte by byte, but gathers them a whole cell at a time."""
    graph, nodes = model.graph, []
    maker = {node.output[0]: node for node in graph.node}
    for node in graph.node:
        before = maker.get(node.input[0])
        if before and before.op_type == "Resize":
            doubled = (maker[before.input[0]].input[0], node.output[0])
            nodes.append(onnx.helper.make_node("Doubled", doubled[:1], doubled[1:], domain="own"))
        elif node.op_type != "Resize":
            nodes.append(node)
    graph.ClearField("node")
    graph.node.extend(nodes)
    model.functions.append(onnx.parser.parse_function(_DOUBLED))
    model.opset_import.append(onnx.helper.make_opsetid("own", 1))
    return onnx.inliner.inline_local_functions(model)


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, pictures: Iterable[Rgb]) -> None:
        self.inputs = ({"rgb": pad_to(rgb, STRIDE)[None]} for rgb in pictures)

    def get_next(self) -> dict | None:
        return next(self.inputs, None)
