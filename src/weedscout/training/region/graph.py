"""Writing a classifier as an ONNX graph, one operator after another."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from weedscout.models.region import INPUT, OUTPUT

OPSET = 18
_IR_VERSION = 10


class Graph:
    """Adds operators to a model whose first output, if it has one, is replaced."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model

    @classmethod
    def of_vectors(cls, length: int, dtype: type[np.floating]) -> "Graph":
        """An empty graph that takes rows of `length` numbers."""
        rows = helper.make_tensor_value_info(INPUT, _element(dtype), ["regions", length])
        return cls(
            helper.make_model(
                helper.make_graph([], "classifier", [rows], []),
                opset_imports=[helper.make_opsetid("", OPSET)],
                ir_version=_IR_VERSION,
            )
        )

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Apply an operator to earlier results and to constants, and name its result."""
        graph = self._model.graph
        result = f"classifier.{len(graph.node)}"
        names = []
        for position, value in enumerate(inputs):
            names.append(value if isinstance(value, str) else f"{result}.{position}")
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(value, names[-1]))
        graph.node.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def finish(
        self, scores: str, classes: int, sharpness: float, dtype: type[np.floating]
    ) -> onnx.ModelProto:
        """The model whose output is the softmax of the scores times `sharpness`."""
        graph = self._model.graph
        logits = self.add("Mul", scores, np.array(sharpness, dtype))
        graph.node.append(helper.make_node("Softmax", [logits], [OUTPUT], axis=1))
        del graph.output[:]
        graph.output.append(helper.make_tensor_value_info(OUTPUT, _element(dtype), [None, classes]))
        return self._model


def _element(dtype: type[np.floating]) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
