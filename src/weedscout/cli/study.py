"""weedscout study"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from weedscout.cli.common import (
    ClassFlags,
    DataFolders,
    Output,
    out,
    progress_display,
    tell_of_earlier,
)
from weedscout.cli.flags import flag_groups
from weedscout.cli.region_options import StudyFlags
from weedscout.errors import ModelError, require_extra


class Study(StrEnum):
    texture = "texture"
    cnn = "cnn"
    shape = "shape"
    alpha = "alpha"


@flag_groups
def study(
    name: Annotated[Study, typer.Argument(metavar="NAME", help="texture, cnn, shape or alpha.")],
    data: DataFolders,
    output: Output,
    test: Annotated[
        list[Path] | None, typer.Option(help="A labelled folder to test on. Repeat it for more.")
    ] = None,
    classes: ClassFlags = None,
    cnn: Annotated[
        list[str] | None,
        typer.Option(help="For the cnn study: vgg16, vgg19 or xception. Default: all three."),
    ] = None,
    weights: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CNN=FILE",
            help="For the cnn study: a local copy of a network's ImageNet weights.",
        ),
    ] = None,
    counts: Annotated[
        Path | None,
        typer.Option(
            help="For the alpha study: a CSV file with the columns image and count, in place "
            "of labels."
        ),
    ] = None,
    *,
    flags: StudyFlags,
) -> None:
    """Rerun a paper's experiments on your data. Run it again to resume."""
    for flag, given, applies in (
        ("cnn", cnn, name == "cnn"),
        ("weights", weights, name == "cnn"),
        ("counts", counts, name == "alpha"),
        ("test", test, name != "alpha"),
    ):
        if given and not applies:
            raise ModelError(f"--{flag} does not apply to the {name} study")
    if name == "alpha":
        require_extra("report", "matplotlib", "jinja2")
    else:
        require_extra("train", "sklearn", "torch", "onnxscript", "matplotlib", "jinja2")
    from weedscout.labels import parse_class_flags, read_dataset
    from weedscout.labels.dataset import describe

    what, names = f"the {name} study", parse_class_flags(classes)
    sets = [] if counts else [read_dataset(folder, names) for folder in data]
    tests = [read_dataset(folder, names) for folder in test or ()]
    for dataset in sets + tests:
        out.print("\n".join(describe(dataset)), soft_wrap=True)

    with progress_display() as show:
        if name == "alpha":
            from weedscout.evaluation.studies import alpha

            flags.refuse(what, but=("rule", "radius", "min_area", "working_size"))
            photos = alpha.counted_photos(data, counts) if counts else alpha.masked_photos(sets)
            report = alpha.alpha_study(photos, output, flags.finder(alpha.FINDER), progress=show)
        elif name == "shape":
            from weedscout.evaluation.studies.shape import shape_study

            options = flags.options("shape-svm", what=what)
            report = shape_study(sets, output, options, tests=tests, progress=show)
        elif name == "texture":
            from weedscout.evaluation.studies.texture import texture_study

            options = flags.options("lbp-svm", what=what)
            report = texture_study(sets, output, options, tests=tests, progress=show)
        else:
            require_extra("train", "timm")
            from weedscout.evaluation.studies.cnn import cnn_study

            options, files = flags.options("vgg16", "lbp-svm", what=what), _weight_files(weights)
            report = cnn_study(
                sets, output, options, tests=tests, cnns=cnn, weights=files, progress=show
            )
    tell_of_earlier(report.earlier)
    for line in (*report.findings, f"Report: {report.path}"):
        out.print(line, soft_wrap=True)


def _weight_files(flags: list[str] | None) -> dict[str, Path]:
    files = {}
    for flag in flags or ():
        cnn, _, file = flag.partition("=")
        if not file:
            raise ModelError(f"--weights {flag}: name the CNN too, as in --weights vgg19=FILE")
        files[cnn] = Path(file).expanduser()
    return files
