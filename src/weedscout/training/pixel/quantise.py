"""The network in 8-bit integers, which a CPU runs nearly twice as fast."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

from weedscout.classes import Rgb
from weedscout.models.file import model_bytes
from weedscout.models.pixel import PixelModel
from weedscout.segment.maps import STRIDE, pad_to
from weedscout.segment.runtime import Network
from weedscout.storage.files import temporary_folder
from weedscout.training.pixel.kernels import for_cpu_kernels
from weedscout.training.pixel.network import PIXEL_MEAN, PIXEL_SPREAD

_LOGITS = [{"rmin": np.float32(-8), "rmax": np.float32(8)}]
_RANGES = {
    "normalised": [
        {"scale": np.array(1 / PIXEL_SPREAD, "f4"), "zero_point": np.array(PIXEL_MEAN, "u1")}
    ],
    # Beyond these a logit says nothing more, and within them it needs fine steps.
    **dict.fromkeys(("plant", "kind", "stem_map"), _LOGITS),
}


def quantised(model: PixelModel, pictures: Iterable[Rgb]) -> PixelModel:
    """A model from `to_model` in integers, whose ranges suit such pictures at the working scale.

    The exact graph and its weights stay in the file, for GPUs and the next fine-tuning.
    """
    with temporary_folder() as folder:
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
            # The mean of the pictures' ranges errs less than the widest, which one glint can set.
            extra_options={"TensorQuantOverrides": _RANGES, "CalibMovingAverage": True},
        )
        graph = onnx.load(file)
    graph = for_cpu_kernels(graph)
    graph.ClearField("metadata_props")
    graph.training_info.add().initialization.CopyFrom(onnx.load_from_string(model.data).graph)
    data = model_bytes(graph, model.info)
    return PixelModel(Network(data, model.network.name, "cpu", None), model.info)


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, pictures: Iterable[Rgb]) -> None:
        self.inputs = ({"rgb": pad_to(rgb, STRIDE)[None]} for rgb in pictures)

    def get_next(self) -> dict | None:
        return next(self.inputs, None)
