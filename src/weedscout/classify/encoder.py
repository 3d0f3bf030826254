"""The small network that sees each plant's cut-out at one size, whatever the photo's scale."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from weedscout.classify.cutouts import Cutouts, cut_out_batches
from weedscout.classify.large_encoder import LARGE_ENCODER, load_large_encoder
from weedscout.core.observation import Observation
from weedscout.core.threads import map_ahead
from weedscout.errors import ModelError
from weedscout.segment.runtime import Network

BUNDLED_ENCODER = "plants-1"
# Taught models name their encoder, so one that was released is never changed or removed.
_FOLDER = Path(__file__).with_name("encoders")
# On a CPU more at once are hardly quicker, and would leave threads idle.
_CPU_BATCH, _GPU_BATCH = 8, 256


def load_encoder(name: str, device: str, threads: int | None) -> Network:
    """An encoder by the name that a model file gives. The large one may have to be fetched."""
    if name == LARGE_ENCODER:
        return load_large_encoder(device, threads)
    return _load_bundled(name, device, threads)


@lru_cache(maxsize=4)
def _load_bundled(name: str, device: str, threads: int | None) -> Network:
    if name not in (each.stem for each in _FOLDER.glob("*.onnx")):
        raise ModelError(f"the model needs the encoder '{name}'; upgrade weedscout to use it")
    return Network.from_file(_FOLDER / f"{name}.onnx", device, threads)


def encoded(seen: Observation, encoder: Network, threads: int = 1) -> Observation:
    """The observation with the embedding and the logits of each plant's cut-out.

    A cut-out is too small to share between cores, so each of the `threads` takes whole batches.
    """
    side = encoder.shapes["cutouts"][1]
    batch = _CPU_BATCH if encoder.device == "cpu" else _GPU_BATCH

    def encode(cutouts: Cutouts) -> list[NDArray[np.float32]]:
        return encoder.run(["embedding", "logits"], cutouts=cutouts)

    batches = cut_out_batches(seen.photo.rgb, seen.runs, seen.grid, side, batch)
    results = list(map_ahead(encode, batches, threads))
    if not results:
        return seen
    embedding, logits = (
        np.concatenate(each, dtype=np.float16) for each in zip(*results, strict=True)
    )
    appearance = replace(seen.appearance_or_blank, embedding=embedding, encoder_logits=logits)
    return replace(seen, appearance=appearance)
