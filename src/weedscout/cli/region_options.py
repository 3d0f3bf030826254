"""The flags of vegetation rules and region classifiers. None stands for the paper's value."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weedscout.errors import ModelError

if TYPE_CHECKING:
    from weedscout.regions.finder import RegionFinder
    from weedscout.regions.vegetation import Rule
    from weedscout.training.region import RegionOptions

_RULE_FLAGS = {
    "hsv": ("hue", "saturation", "value", "element"),
    "exg": ("alpha", "radius"),
    "network": (),
}
_CNN_FLAGS = ("weights", "input_size", "epochs", "batch_size", "learning_rate")
_METHOD_FLAGS = {
    "lbp-svm": ("lbp_points", "lbp_size", "lbp_cell", "c", "c_max"),
    "shape-svm": ("features", "kernel", "degree", "c"),
    "vgg16": _CNN_FLAGS,
    "vgg19": _CNN_FLAGS,
    "xception": _CNN_FLAGS,
}


def _rule(text: str, **settings: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Papers' methods: vegetation rule", **settings)


def _classifier(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Papers' methods: classifier")


Ends = tuple[int, int] | None


@dataclass(frozen=True, kw_only=True)
class RuleFlags:
    """How regions are found."""

    rule: Annotated[
        str | None,
        _rule("How plants are told from soil: hsv, exg or network. Default: the paper's."),
    ] = None
    hue: Annotated[Ends, _rule("For hsv: the plants' hue. Default: 33 95.", metavar="LOW HIGH")] = (
        None
    )
    saturation: Annotated[
        Ends, _rule("For hsv: their saturation. Default: 34 255.", metavar="LOW HIGH")
    ] = None
    value: Annotated[
        Ends, _rule("For hsv: their brightness. Default: 60 250.", metavar="LOW HIGH")
    ] = None
    element: Annotated[
        int | None, _rule("For hsv: the side of the square that cleans the mask. Default: 5.")
    ] = None
    alpha: Annotated[int | None, _rule("For exg: the darkest green that counts. Default: 40.")] = (
        None
    )
    radius: Annotated[
        int | None, _rule("For exg: the radius of the disc that cleans the mask. Default: 5.")
    ] = None
    min_area: Annotated[
        int | None, _rule("The smallest region, in working pixels. Default: 150, or 0 for exg.")
    ] = None
    working_size: Annotated[
        int | None, _rule("The longer side that photos are reduced to. Default: 2048.")
    ] = None

    def given(self, names: Iterable[str] | None = None) -> dict[str, Any]:
        """The values of those of the named flags, or of all, that were given."""
        names = [each.name for each in fields(self)] if names is None else names
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def refuse(self, what: str, but: Iterable[str] = ()) -> None:
        """Stop if a flag was given that would have no effect on `what`."""
        if unused := sorted(self.given().keys() - set(but)):
            raise ModelError(f"--{unused[0].replace('_', '-')} does not apply to {what}")

    def vegetation_rule(self, default: "Rule") -> "Rule":
        """The rule that was asked for, or else the default, changed as the flags say."""
        from weedscout.regions.vegetation import RULES

        name = (self.rule or default.name).lower()
        if name not in RULES:
            raise ModelError(f"unknown rule '{self.rule}'; choose hsv, exg or network")
        for other, flags in _RULE_FLAGS.items():
            if other != name and (stray := self.given(flags)):
                raise ModelError(f"--{next(iter(stray))} needs --rule {other}; the rule is {name}")
        rule = default if name == default.name else RULES[name]()
        return replace(rule, **self.given([*_RULE_FLAGS[name], "min_area"]))

    def finder(self, default: "RegionFinder") -> "RegionFinder":
        """The default rule and working size, changed as the flags say."""
        rule = self.vegetation_rule(default.rule)
        return replace(default, rule=rule, **self.given(["working_size"]))


@dataclass(frozen=True, kw_only=True)
class StudyFlags(RuleFlags):
    """The settings that no study sweeps."""

    seed: Annotated[int | None, _classifier("For the split and the training. Default: 0.")] = None
    max_regions: Annotated[
        int | None, _classifier("Sample at most this many of a class in a split. Default: 5000.")
    ] = None
    c: Annotated[
        float | None, _classifier("The SVM's C. Default: searched for LBP, 1 for shape.", "--c")
    ] = None
    c_max: Annotated[int | None, _classifier("For LBP: the highest C to try. Default: 10.")] = None
    input_size: Annotated[
        int | None, _classifier("For CNNs: the side of their input. Default: 128.")
    ] = None
    epochs: Annotated[int | None, _classifier("For CNNs: how long to train. Default: 100.")] = None
    batch_size: Annotated[
        int | None, _classifier("For CNNs: the regions in a batch. Default: 16.")
    ] = None
    learning_rate: Annotated[
        float | None, _classifier("For CNNs: the step size. Default: 0.0001.")
    ] = None

    def options(self, *methods: str, what: str | None = None) -> "RegionOptions":
        """The options for some methods of one paper, refusing flags that none of them reads."""
        from weedscout.regions.texture import Lbp
        from weedscout.training.region.options import RegionOptions, paper_rule

        if methods[0] not in _METHOD_FLAGS:
            choices = ", ".join(["pixel", *_METHOD_FLAGS])
            raise ModelError(f"unknown method '{methods[0]}'; choose from {choices}")
        rule_flags = {each.name for each in fields(RuleFlags)} - {"working_size"}
        read = {flag for method in methods for flag in _METHOD_FLAGS[method]}
        self.refuse(what or methods[0], {*rule_flags, *read, "working_size", "seed", "max_regions"})
        values = {name: value for name, value in self.given().items() if name not in rule_flags}
        if values.get("kernel") == "rbf" and "degree" in values:
            raise ModelError("--degree does not apply to the rbf kernel")
        if "c" in values and "c_max" in values:
            raise ModelError("give either --c or --c-max")
        lbp = {name[4:]: values.pop(name) for name in list(values) if name.startswith("lbp_")}
        rule = self.vegetation_rule(paper_rule(methods[0])())
        return RegionOptions(rule=rule, lbp=Lbp(**lbp), **values)


@dataclass(frozen=True, kw_only=True)
class RegionFlags(StudyFlags):
    """Every setting of one region model."""

    weights: Annotated[Path | None, _classifier("For CNNs: a local file of ImageNet weights.")] = (
        None
    )
    lbp_points: Annotated[
        int | None, _classifier("For LBP: 8, 16 or 24 points, at radius 1, 2 or 3. Default: 8.")
    ] = None
    lbp_size: Annotated[
        int | None, _classifier("For LBP: a cut-out's side, 256, 128 or 64. Default: 256.")
    ] = None
    lbp_cell: Annotated[
        int | None, _classifier("For LBP: a cell's side, 8, 16, 32, 64 or 128. Default: 32.")
    ] = None
    features: Annotated[
        int | None, _classifier("For shape-svm: how many features, 2 to 13. Default: 2.")
    ] = None
    kernel: Annotated[str | None, _classifier("For shape-svm: poly or rbf. Default: poly.")] = None
    degree: Annotated[
        int | None, _classifier("For shape-svm: the polynomial's degree. Default: 3.")
    ] = None
