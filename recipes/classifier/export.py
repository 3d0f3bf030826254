"""The trained student as an ONNX file in floating point, for `integers.py` to make quicker."""

import copy
import io
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from recipes.classifier.network import SIDE, Encoder
from recipes.maize.finish import INFO

NOTICE = (
    f"{INFO.notice}The cut-out encoder also learnt from AgIR (Precision Sustainable Ag; MIT), and "
    "is distilled from DINOv2-small (Meta AI; Apache-2.0).\n"
)
_USUAL = torch.tensor([-0.16, -0.35, 4.9, -1.8])
_WEIGHTS = torch.tensor([2, 2, 0.6, 0.1])


class _Shipped(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = own = copy.deepcopy(encoder).eval()
        # No exporter folds a batch norm into the two layers whose sum it reads.
        norm = own.norm
        gain = norm.weight / (norm.get_buffer("running_var") + norm.eps).sqrt()
        own.outline.weight.data *= gain.detach()[:, None, None, None]
        own.colours, own.norm = fuse_conv_bn_eval(own.colours, norm), nn.ReLU()

    def forward(self, cutouts: Tensor) -> tuple[Tensor, Tensor]:
        embedding, logits = self.encoder(cutouts)
        return _unit(torch.cat([_unit(embedding), _measures(cutouts)], 1)), logits


def _unit(rows: Tensor) -> Tensor:
    return rows / rows.square().sum(1, keepdim=True).add(1e-12).sqrt()


def _measures(cutouts: Tensor) -> Tensor:
    """The leaves' colour, and how much of the cut-out they fill, each about 0 for a usual plant.

    The student learns to ignore colour, which differs between fields. Within one it tells much.
    """
    planes = cutouts.permute(0, 3, 1, 2).float().flatten(2)
    mask = planes[:, 3:]
    area = mask.sum(2) + 255
    colour = (planes * mask).sum(2)[:, :3] / area
    red, green, blue = (colour + 5).log().split(1, 1)
    filled = (area / (255 * SIDE**2)).log()
    return (torch.cat([red - green, blue - green, green, filled], 1) - _USUAL) * _WEIGHTS


def exported(encoder: Encoder) -> bytes:
    """The file's contents, with the credits of the training data."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Shipped(encoder).eval(),
            (torch.zeros((2, SIDE, SIDE, 4), dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["cutouts"],
            output_names=["embedding", "logits"],
            dynamic_axes={name: {0: "n"} for name in ("cutouts", "embedding", "logits")},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    store_as_halves(model.graph)
    helper.set_model_props(model, {"notice": NOTICE})
    return model.SerializeToString()


def store_as_halves(graph: onnx.GraphProto) -> None:
    """That halves the file. ONNX Runtime widens the weights once, as it loads them."""
    for weights in graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and len(weights.dims) > 1:
            name, halves = weights.name, numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(numpy_helper.from_array(halves, f"{name}.half"))
            widen = helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)
