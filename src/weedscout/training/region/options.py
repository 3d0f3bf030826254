"""The settings of region models. Where the papers give a value, it is the default."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from weedscout.errors import ModelError
from weedscout.regions.cutout import LARGEST_SIDE
from weedscout.regions.finder import WORKING_SIZE, RegionFinder
from weedscout.regions.shape import FEATURES
from weedscout.regions.texture import Lbp
from weedscout.regions.vegetation import ExcessGreenRule, HsvRule, Rule, check_range

CNNS = ("vgg16", "vgg19", "xception")
METHODS = ("lbp-svm", *CNNS, "shape-svm")


def paper_rule(method: str) -> type[Rule]:
    """The vegetation rule that a method's paper pairs it with."""
    return ExcessGreenRule if method == "shape-svm" else HsvRule


@dataclass(frozen=True, kw_only=True)
class RegionOptions:
    """How to train. Each method reads the settings that concern it."""

    rule: Rule | None = None
    """None takes the rule of the method's paper."""
    working_size: int = WORKING_SIZE
    seed: int = 0
    max_regions: int = 5000
    """Of a class in a split, a random sample of this many is kept: an SVM's cost is quadratic."""

    c: float | None = None
    """None is 1 for shape-svm; lbp-svm then tries 1, 2, ... `c_max` on the validation split."""
    c_max: int = 10
    lbp: Lbp = field(default_factory=Lbp)
    features: int = 2
    kernel: str = "poly"
    degree: int = 3

    weights: Path | None = None
    """A local copy of a CNN's ImageNet weights."""
    input_size: int = 128
    epochs: int = 100
    batch_size: int = 16
    learning_rate: float = 0.0001

    def __post_init__(self) -> None:
        check_range("the seed", self.seed, 0, 2**32 - 1)
        check_range("the most regions of a class", self.max_regions, 10, 10**6)
        check_range("the highest C", self.c_max, 1, 1000)
        check_range("the number of features", self.features, 2, len(FEATURES))
        check_range("the degree", self.degree, 1, 10)
        check_range("the input size", self.input_size, 32, LARGEST_SIDE)
        check_range("the number of epochs", self.epochs, 1, 100_000)
        check_range("the batch size", self.batch_size, 1, 100_000)
        for name, value in (("C", self.c), ("the learning rate", self.learning_rate)):
            if value is not None and not 0 < value < math.inf:
                raise ModelError(f"{name} must be above 0, not {value}")
        if self.kernel not in ("poly", "rbf"):
            raise ModelError(f"the kernel must be poly or rbf, not {self.kernel}")

    @property
    def c_values(self) -> list[float]:
        """The values of C that lbp-svm tries."""
        return [self.c] if self.c else list(map(float, range(1, self.c_max + 1)))

    def finder(self, method: str) -> RegionFinder:
        """What finds the regions for a method."""
        return RegionFinder(self.rule or paper_rule(method)(), self.working_size)
