"""Pixel models: a network that outlines the plants, and an encoder that looks at each."""

from typing import Any, Self

from pydantic import ValidationError

from weedscout.classify.encoder import encoded, load_encoder
from weedscout.classify.head import TRAITS
from weedscout.classify.identify import identified
from weedscout.classify.settings import Classifier, Head
from weedscout.core.grid import scaled_size
from weedscout.core.observation import Observation
from weedscout.core.photo import Photo
from weedscout.errors import ModelError
from weedscout.models.base import Model
from weedscout.models.file import BUNDLED, ModelInfo
from weedscout.segment.instances import find_instances
from weedscout.segment.runtime import Network
from weedscout.segment.steps import Steps


class PixelModel(Model):
    """The default kind of model."""

    def __init__(self, network: Network, info: ModelInfo) -> None:
        super().__init__(network, info)
        try:
            self.steps = Steps.model_validate(info.settings)
        except ValidationError as error:
            raise ModelError(f"{network.name}: the model's settings are damaged") from error
        name = info.classifier.encoder
        self._encoder = load_encoder(name, network.device, threads=1) if name else None
        features = TRAITS + (self._encoder.shapes["embedding"][1] if self._encoder else 0)
        if (head := info.classifier.head) and len(head.weights) != features:
            raise ModelError(f"{network.name}: the model's head is damaged")
        if species := info.classifier.species:
            self._species_encoder = load_encoder(species.encoder, network.device, network.threads)
            if len(species.taught[0].mean) != self._species_encoder.shapes["embedding"][1]:
                raise ModelError(f"{network.name}: the model's species are damaged")

    @classmethod
    def of(cls, network: Network) -> Self:
        """The model whose file a network was read from."""
        return cls(network, ModelInfo.from_metadata(network.metadata, network.name))

    @property
    def classifier(self) -> Classifier:
        is_taught = self.info.fine_tuned or self.info.classifier.head or self.steps.lessons
        only_maize = self.info.crop == "maize" and not is_taught
        return self.info.classifier.model_copy(update={"knows_only_maize": only_maize})

    def with_steps(self, **changes: Any) -> Self:
        """A copy with some of its `Steps` changed, or left out by None."""
        return self.with_info(settings=self.steps.model_copy(update=changes).model_dump())

    def with_classifier(self, **changes: Any) -> Self:
        """A copy with some settings of its `Classifier` changed."""
        return self.with_info(classifier=self.info.classifier.model_dump() | changes)

    def with_head(self, head: Head, taught_on: str, **changes: Any) -> Self:
        """A copy that has been taught. It shares this model's cache of evidence."""
        return self.with_info(
            classifier=self.info.classifier.model_dump() | {"head": head},
            same_evidence_as=self.evidence_key,
            trained_on=(*self.info.trained_on, taught_on),
            known_errors=(),
            **changes,
        )

    def observe(self, photo: Photo, *, scale: float | None = None) -> Observation:
        if scale is None:
            scale = self.info.scale_for(photo.size)
        elif not scale > 0:
            raise ModelError(f"the scale must be above 0, not {scale}")
        grid = scaled_size(photo.size, min(1.0, scale))
        return find_instances(self.network, photo, grid, self.steps, self.info.classes)

    def describe(self, seen: Observation) -> Observation:
        if self._encoder is not None:
            seen = encoded(seen, self._encoder, self.network.cores)
        species = self.info.classifier.species
        return seen if species is None else identified(seen, species, self._species_encoder)


def bundled_model() -> PixelModel:
    """The default maize model."""
    return PixelModel.of(Network.from_file(BUNDLED, "auto", None))
