"""Our own vgg16 region model, built offline: its speed does not depend on its weights."""

import tempfile
from pathlib import Path

from benchmarks.inputs import CACHE, DATA


def vgg16_file() -> Path:
    """The model's file, with the default settings and a random backbone, made on first use."""
    path = CACHE / "vgg16-random.onnx"
    if path.exists():
        return path
    import timm
    import torch

    from weedscout.labels import read_dataset
    from weedscout.training.region import RegionOptions, train_region_model

    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        weights = Path(scratch, "vgg16.pth")
        features = timm.create_model("vgg16", num_classes=0).features
        torch.save(features.state_dict(prefix="features."), weights)
        options = RegionOptions(weights=weights, max_regions=16, epochs=1)
        train_region_model("vgg16", [read_dataset(DATA / "maize/at-tracks")], options).save(path)
    return path
