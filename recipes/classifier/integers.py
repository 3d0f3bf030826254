"""The encoder's convolutions in 8-bit integers, which a CPU runs in two thirds of the time.

Plain rounding would move its logits by 0.7, and two steps bring that to about 0.2. All channels of
a tensor share one range, so they are first scaled towards one size. Then the weights are rounded
one input at a time, and those that are left make up for the error, as in GPTQ (Frantar and others).
"""

import copy
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization

from recipes.classifier.export import store_as_halves
from recipes.classifier.network import SIDE
from weedscout.classify.cutouts import Cutouts
from weedscout.segment.runtime import Network
from weedscout.storage.files import temporary_folder

Tensors = dict[str, NDArray[np.float32]]

_EXAMPLES, _BATCH = 256, 16
_LARGEST_WEIGHT = 64
"""Without VNNI, x86 overflows on more, except in a depthwise layer."""
_FAINTEST_CHANNEL = 0.02
_DAMPING = 0.003
_MOST_PATCHES = 10_000


def in_integers(file: bytes, cutouts: Cutouts) -> bytes:
    """From what `exported` gave, and the cut-outs of all kinds of plants. GPUs get the former."""
    drawn = np.sort(np.random.default_rng(0).permutation(len(cutouts))[:_EXAMPLES])
    examples = np.stack([cv2.resize(each, (SIDE, SIDE)) for each in cutouts[drawn]])
    exact = onnx.load_from_string(file)
    with temporary_folder() as folder:
        path = Path(folder, "encoder.onnx")
        path.write_bytes(file)
        quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
        model = onnx.load(path)
        layers = _layers(model.graph)
        read = {each.input[0] for each in layers}
        (widening,) = (n for n in model.graph.node if n.op_type == "Cast" and n.output[0] in read)
        overrides = _prepare(model, layers, examples) | {widening.output[0]: [_step(1, "u1")]}
        onnx.save(model, path)
        quantization.quantize_static(
            path,
            path,
            _Reader(examples),
            op_types_to_quantize=["Conv", "Add", "Relu"],
            nodes_to_quantize=[each.name for each in layers],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            extra_options={"TensorQuantOverrides": overrides, "CalibMovingAverage": True},
        )
        model = onnx.load(path)
    _read_bytes(model.graph, widening)
    store_as_halves(model.graph)
    model.graph.ClearField("value_info")
    model.training_info.add().initialization.CopyFrom(exact.graph)
    helper.set_model_props(model, {each.key: each.value for each in exact.metadata_props})
    return bytes(model.SerializeToString())


def _layers(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The convolutions, and the sums and ReLUs among them."""
    layers, made = [], set[str]()
    for node in graph.node:
        if node.op_type == "Conv" or (node.op_type in ("Add", "Relu") and made >= set(node.input)):
            layers.append(node)
            made.update(node.output)
    return layers


def _prepare(
    model: onnx.ModelProto, layers: list[onnx.NodeProto], examples: Cutouts
) -> dict[str, list[dict[str, Any]]]:
    """Even out and round the weights in place. Returns the steps that they were rounded to."""
    convolutions = [each for each in layers if each.op_type == "Conv"]
    read = list({each.input[0] for each in convolutions})
    probe = copy.deepcopy(model)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in read)
    network = Network(probe.SerializeToString(), "the encoder", "cpu", None)
    seen = dict(zip(read, network.run(read, cutouts=examples), strict=True))
    weights = {each.name: numpy_helper.to_array(each).copy() for each in model.graph.initializer}
    others = [node for node in model.graph.node if node not in layers]
    fixed = {name for node in others for name in (*node.input, *node.output)}
    for tensors in _sharing_channels(layers):
        if not tensors & fixed:
            _even_out(tensors, convolutions, seen, weights)

    overrides: dict[str, list[dict[str, Any]]] = {}
    for source, name, *_ in (each.input for each in convolutions):
        if not _is_depthwise(weights[name], seen[source]):
            steps = _round(weights[name], seen[source])
            overrides[name] = [_step(each, "i1") | {"axis": 0} for each in steps]
    for each in model.graph.initializer:
        each.CopyFrom(numpy_helper.from_array(weights[each.name], each.name))
    return overrides


def _sharing_channels(layers: list[onnx.NodeProto]) -> list[set[str]]:
    """The sets of tensors that sums and ReLUs tie together."""
    sets: list[set[str]] = []
    for layer in layers:
        tied = {*layer.output, *(layer.input if layer.op_type != "Conv" else ())}
        joined = tied.union(*(each for each in sets if each & tied))
        sets = [each for each in sets if not each & tied] + [joined]
    return sets


def _even_out(
    tensors: set[str], convolutions: list[onnx.NodeProto], seen: Tensors, weights: Tensors
) -> None:
    """Divide each channel where it is made, and multiply it where it is read."""
    readers = [each.input[:2] for each in convolutions if each.input[0] in tensors]
    size = np.max([np.abs(seen[source]).max((0, 2, 3)) for source, _ in readers], axis=0)
    size = np.maximum(size / (size.max() + 1e-12), _FAINTEST_CHANNEL)
    # A layer that mixes the channels pays for it in its weights, so the two meet halfway.
    if not all(_is_depthwise(weights[name], seen[source]) for source, name in readers):
        size = np.sqrt(size)
    for source, name in readers:
        by_input = size[:, None, None]
        weights[name] *= (
            by_input[:, None] if _is_depthwise(weights[name], seen[source]) else by_input
        )
    for source in {source for source, _ in readers}:
        seen[source] /= size[:, None, None]
    for maker in convolutions:
        for name in maker.input[1:] if maker.output[0] in tensors else ():
            weights[name] = (weights[name].T / size).T


def _round(weights: NDArray[np.float32], inputs: NDArray[np.float32]) -> NDArray[np.float64]:
    """Round in place, and return each output channel's step."""
    side = weights.shape[2]
    windows = np.lib.stride_tricks.sliding_window_view(inputs, (side, side), (2, 3))
    patches = windows[:, :, ::side, ::side].transpose(0, 2, 3, 1, 4, 5).reshape(-1, weights[0].size)
    patches = patches[:: len(patches) // _MOST_PATCHES + 1].astype(float)
    products = patches.T @ patches
    products += np.eye(len(products)) * (_DAMPING * products.diagonal().mean() + 1e-12)
    spread = np.linalg.cholesky(np.linalg.inv(products)).T
    rows = weights.reshape(len(weights), -1).astype(float)
    steps = np.abs(rows).max(axis=1) / _LARGEST_WEIGHT + 1e-12
    for at, column in enumerate(rows.T):
        rounded = np.rint(column / steps).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT) * steps
        rows[:, at:] -= np.outer(column - rounded, spread[at, at:] / spread[at, at])
    weights[:] = rows.reshape(weights.shape)
    return np.asarray(steps)


def _read_bytes(graph: onnx.GraphProto, widening: onnx.NodeProto) -> None:
    """The first layer takes the cut-outs as they are, not turned into floats and back."""
    for node in graph.node:
        if node.op_type == "QuantizeLinear" and node.input[0] == widening.output[0]:
            node.CopyFrom(helper.make_node("Identity", widening.input, node.output))


def _is_depthwise(weights: NDArray[np.float32], inputs: NDArray[np.float32]) -> bool:
    return bool(weights.shape[1] < inputs.shape[1])


def _step(size: float, kind: str) -> dict[str, Any]:
    return {"scale": np.array(size, "f4"), "zero_point": np.array(0, kind)}


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, cutouts: Cutouts) -> None:
        count = -(-len(cutouts) // _BATCH)
        self.inputs = ({"cutouts": cutouts[first::count]} for first in range(count))

    def get_next(self) -> dict | None:
        return next(self.inputs, None)
