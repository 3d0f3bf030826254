"""The shape of a pixel model's network, from which training builds it again."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, computed_field

Width = Annotated[int, Field(gt=0, le=1024)]


class Architecture(BaseModel):
    """A MobileNetV4 encoder and a light decoder."""

    model_config = ConfigDict(frozen=True)

    backbone: str = Field(
        default="mobilenetv4_conv_small", pattern=r"^mobilenetv4_conv_[a-z0-9_]+$"
    )
    """The encoder's name in timm."""
    first_width: Width = 32
    first_stride: Literal[2, 4] = 4
    """The first layer's channels and stride. Over so many pixels, it costs a lot of time."""
    decoder_widths: tuple[Width, Width, Width] = (96, 64, 48)
    """The channels per 16, 8 and 4 px."""
    decoder_blocks: int = Field(default=1, ge=0, le=8)
    """Further blocks per 16 and per 8 px, where a plant is compared with its neighbours."""
    narrowed: dict[str, Width] = {}
    """The channels that are left in some hidden layers, by the layer's name in the network."""
    stems: bool = True
    """Whether it finds the stems."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the graph's outputs, in their order."""
        return ("plant_mask", "cell_logits", "feature_map", *["stem_map"] * self.stems)
