"""The model file: an ONNX graph whose metadata says how to use it."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from weedscout.errors import ModelError

if TYPE_CHECKING:
    import onnx

FORMAT_VERSION = 1
METADATA_KEY = "weedscout"

Method = Literal["pixel", "lbp-svm", "vgg16", "vgg19", "xception", "shape-svm"]
PlantClass = Literal["crop", "grass", "broadleaf", "weed"]


class ModelInfo(BaseModel):
    """What a model file says about itself."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    method: Method
    settings: dict[str, Any] = Field(default_factory=dict)
    classes: tuple[PlantClass, ...]
    working_size: int = Field(gt=0, le=8192)
    """Photos are scaled so that their longer side has about this many pixels."""
    ground_mm_per_px: float = Field(default=1.5, gt=0)
    """The ground resolution at which imagery of known scale is read."""
    trained_on: tuple[str, ...] = ()
    notice: str = ""
    """Credits that the training data's licences ask a model to carry."""

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str], name: str) -> "ModelInfo":
        """Read the metadata of the model file called `name`."""
        if METADATA_KEY not in metadata:
            raise ModelError(f"{name}: an ONNX file, but not a weedscout model")
        try:
            stored = json.loads(metadata[METADATA_KEY])
            if stored["format_version"] > FORMAT_VERSION:
                raise ModelError(f"{name}: made by a newer weedscout; upgrade to use it")
            return cls.model_validate(stored)
        except (ValidationError, ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{name}: the model's metadata is damaged") from error


def model_bytes(graph: "onnx.ModelProto", info: ModelInfo) -> bytes:
    """The contents of a model file for a graph."""
    import onnx

    others = {entry.key: entry.value for entry in graph.metadata_props}
    onnx.helper.set_model_props(graph, others | {METADATA_KEY: info.model_dump_json()})
    # Exporters note source paths on every node, which a shared model should not give away.
    for part in (graph.graph, *graph.graph.node, *graph.graph.value_info, *graph.graph.initializer):
        part.ClearField("doc_string")
        part.ClearField("metadata_props")
    return bytes(graph.SerializeToString())
