"""Rearranging a quantised graph to suit ONNX Runtime's CPU kernels. No output changes by a bit.

Those kernels keep the channels of a cell together, and are quickest on multiples of 8 of them.
"""

import numpy as np
import onnx
import onnx.inliner
import onnx.parser
from numpy.typing import NDArray
from onnx import helper, numpy_helper

_DOUBLED = """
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
_FOURS = """
Fours (rgb) => (planes) {
    shape = Constant <value_ints = [0, 0, -1, 12]> ()
    fours = Reshape (rgb, shape)
    planes = Transpose <perm = [0, 3, 1, 2]> (fours)
}
"""
_PLANTS = """
Plants (logits, step, zero) => (mask, surest) {
    cells = Transpose <perm = [0, 2, 3, 1]> (logits)
    last = Constant <value_ints = [3]> ()
    highest = ReduceMax (cells, last)
    plane = Transpose <perm = [0, 3, 1, 2]> (highest)
    surest = DequantizeLinear (plane, step, zero)

    is_plant = Greater (cells, zero)
    bytes = Cast <to = 2> (is_plant)
    square = Constant <value_ints = [0, 0, 0, 4, 4]> ()
    squares = Reshape (bytes, square)
    lines = Transpose <perm = [0, 1, 3, 2, 4]> (squares)
    shape = Shape (plane)
    larger = Constant <value_ints = [1, 1, 4, 4]> ()
    full = Mul (shape, larger)
    mask = Reshape (lines, full)
}
"""
_CHANNELS_AT_ONCE = 8


def for_cpu_kernels(model: onnx.ModelProto) -> onnx.ModelProto:
    """A graph of `to_model` that has been quantised, changed to run a tenth faster."""
    graph = _Graph(model.graph)
    _double_by_gathering(graph)
    _read_four_pixels_at_once(graph)
    _join_narrow_heads(graph)
    _outline_in_integers(graph)
    graph.store()
    for text in (_DOUBLED, _FOURS, _PLANTS):
        header = '<domain: "own", opset_import: ["" : 18]>'
        model.functions.append(onnx.parser.parse_function(header + text))
    model.opset_import.append(helper.make_opsetid("own", 1))
    return onnx.inliner.inline_local_functions(model)


class _Graph:
    """Nodes and constants by the names of their tensors. A new one takes the place of the old."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph
        self.maker = {name: node for node in graph.node for name in node.output}
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}

    def add(self, kind: str, inputs: list[str], outputs: list[str], domain: str = "") -> None:
        node = helper.make_node(kind, inputs, outputs, domain=domain)
        self.maker |= dict.fromkeys(outputs, node)

    def source(self, name: str, kind: str) -> onnx.NodeProto:
        """The last node of a kind that a tensor has come through, by way of first inputs."""
        node = self.maker[name]
        return node if node.op_type == kind else self.source(node.input[0], kind)

    def store(self) -> None:
        """Write back what the outputs need, in the order in which they need it."""
        graph, nodes, seen = self._graph, [], set()

        def need(name: str) -> None:
            if name not in seen and name in self.maker:
                node = self.maker[name]
                seen.update(node.output)
                for each in node.input:
                    need(each)
                nodes.append(node)
            seen.add(name)

        for output in graph.output:
            need(output.name)
        for field in ("node", "initializer", "value_info"):
            graph.ClearField(field)
        graph.node.extend(nodes)
        graph.initializer.extend(
            numpy_helper.from_array(each, name)
            for name, each in self.constants.items()
            if name in seen
        )


def _double_by_gathering(graph: _Graph) -> None:
    """ONNX Runtime resizes integers byte by byte, but gathers them a whole cell at a time."""
    for node in list(graph.maker.values()):
        before = graph.maker.get(node.input[0]) if node.input else None
        if before and before.op_type == "Resize":
            integers = graph.maker[before.input[0]].input[0]
            graph.add("Doubled", [integers], [node.output[0]], "own")


def _read_four_pixels_at_once(graph: _Graph) -> None:
    """Four pixels in a line are 12 channels, which the first layer reads without a copy."""
    layer = next(node for node in graph.maker.values() if "normalised" in node.input)
    name = graph.maker[layer.input[1]].input[0]
    weights = graph.constants[name]
    if weights.shape[1:] == (3, 4, 4):
        graph.add("Fours", ["rgb"], ["planes"], "own")
        graph.constants[name] = weights.transpose(0, 3, 1, 2).reshape(-1, 12, 4, 1)
        layer.ClearField("attribute")
        layer.attribute.append(helper.make_attribute("strides", [4, 1]))


def _join_narrow_heads(graph: _Graph) -> None:
    """One layer of 8 channels gives the kinds and the stems in a third of their time."""
    outputs = [graph.maker["cell_logits"].input[0], *graph.maker.keys() & {"stem_map"}]
    layers = [graph.source(name, "Conv") for name in outputs]
    weights, biases = ([graph.maker[each.input[n]].input for each in layers] for n in (1, 2))
    widths = [len(graph.constants[each[0]]) for each in weights]
    # Integers, steps and zero points. The first head's become those of all.
    for names in (*zip(*weights, strict=True), *zip(*biases, strict=True)):
        graph.constants[names[0]] = _filled([graph.constants[name] for name in names])

    first = graph.source(outputs[0], "DequantizeLinear")
    graph.add("DequantizeLinear", list(first.input), ["heads"])
    graph.constants["head_widths"] = np.array([*widths, _CHANNELS_AT_ONCE - sum(widths)], np.int64)
    graph.add("Split", ["heads", "head_widths"], [*outputs, "filling"])
    graph.maker["filling"].attribute.append(helper.make_attribute("axis", 1))


def _filled(parts: list[NDArray]) -> NDArray:
    joined = np.concatenate(parts)
    return np.resize(joined, (_CHANNELS_AT_ONCE, *joined.shape[1:]))


def _outline_in_integers(graph: _Graph) -> None:
    """The mask and each cell's surest pixel need no logit as a float, and no planes."""
    logits = graph.source("plant_mask", "DequantizeLinear")
    graph.add("Plants", list(logits.input), ["plant_mask", "surest_pixel"], "own")
