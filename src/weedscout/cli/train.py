"""weedscout train"""

import shutil
import time
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table

from weedscout.cli.common import (
    ClassFlags,
    DataFolders,
    complain,
    out,
    progress_display,
    tell_of_earlier,
)
from weedscout.cli.flags import flag_groups
from weedscout.cli.region_options import RegionFlags
from weedscout.core.sentences import counted
from weedscout.errors import ModelError, OutputError, require_extra
from weedscout.evaluation.summary import MAIN_COLUMNS, shown
from weedscout.load import load_model
from weedscout.models import BUNDLED, Model
from weedscout.notices import COMMAND
from weedscout.storage import OutputFolder
from weedscout.storage.cache import digest_of

if TYPE_CHECKING:
    from weedscout.labels import DataSet, Sample
    from weedscout.training.pixel import Trained


class Encoder(StrEnum):
    large = "large"
    bundled = "bundled"


@flag_groups
def train(
    data: DataFolders,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    classes: ClassFlags = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", "-m", help="The model to start from. Default: the bundled model."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Learn one field from a few marked plants, in seconds.")
    ] = False,
    from_rows: Annotated[
        bool,
        typer.Option("--from-rows", help="Learn a crop from unlabelled photos that show its rows."),
    ] = False,
    species: Annotated[
        bool, typer.Option(help="Learn the species that the labels name, beside their classes.")
    ] = True,
    encoder: Annotated[
        Encoder,
        typer.Option(
            help="The network for species: large or bundled. The large one is downloaded once, and "
            "names more plants."
        ),
    ] = Encoder.large,
    steps: Annotated[
        int | None,
        typer.Option(
            min=1, help="How long to train. Default: 500 to 1,400 steps, by the number of photos."
        ),
    ] = None,
    working_size: Annotated[
        int | None,
        typer.Option(
            min=32,
            max=8192,
            help="Reduce photos until their longer side has this many pixels. "
            "Default: by the size of the plants, or 2048 for the papers' methods.",
        ),
    ] = None,
    mm_per_px: Annotated[
        float | None,
        typer.Option(
            help="The size of a pixel on the ground. The model then reads drone imagery at "
            "that size."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    method: Annotated[
        str,
        typer.Option(
            help="pixel is weedscout's own. The papers' are lbp-svm, vgg16, vgg19, xception and "
            "shape-svm.",
            rich_help_panel="Papers' methods",
        ),
    ] = "pixel",
    *,
    region: RegionFlags,
) -> None:
    """Teach the model your crop, field or species, from labels or from the crop's rows."""
    from weedscout.labels import describe, parse_class_flags, read_dataset

    method = method.lower()
    if output.suffix.lower() != ".onnx":
        raise OutputError(f"{output}: a model file's name must end in .onnx")
    if from_rows:
        region.refuse("--from-rows", but=["seed"])
        if method != "pixel" or classes or quick or steps or mm_per_px:
            raise ModelError("--from-rows takes only --model and --seed")
        _from_rows(data, output, model, seed)
        return
    if method != "pixel":
        if model or quick or steps or mm_per_px:
            raise ModelError(f"--model, --quick, --steps and --mm-per-px do not apply to {method}")
        options = region.options(method)
        require_extra("train", "sklearn", "torch", "onnxscript")
    elif quick:
        region.refuse("--quick", but=["seed"])
        if steps or mm_per_px:
            raise ModelError("--steps and --mm-per-px do not apply to --quick")
    else:
        region.refuse("pixel", but=["seed", "working_size"])
        require_extra("train", "torch", "timm", "onnx")

    name = output.name
    checkpoints = output.with_name(f".{name}.checkpoints")
    with _model_folder(output, model or BUNDLED) as folder:
        draft = folder.drafts / name
        mapping = parse_class_flags(classes)
        with progress_display() as progress:
            datasets = [read_dataset(folder, mapping, progress=progress) for folder in data]
        for line in (line for dataset in datasets for line in describe(dataset)):
            out.print(line, soft_wrap=True)

        began = time.monotonic()
        if method != "pixel":
            from weedscout.training.region import train_region_model, training_summary

            with progress_display() as progress:
                result = train_region_model(method, datasets, options, progress=progress)
            result.save(draft)
            out.print(training_summary(result), soft_wrap=True)
        else:
            from weedscout.species import kinds_in

            samples = [s for dataset in datasets for s in dataset.samples if s.split != "test"]
            has_species = species and kinds_in(samples)  # a bad name stops it before the work
            if quick:
                result = _adapt(samples, model, seed)
            else:
                result = _fine_tune(
                    datasets, checkpoints, model, working_size, mm_per_px, steps, seed
                )
            (_teach_species(result, samples, encoder, seed) if has_species else result).save(draft)
        # Only the very same model replaces an earlier one.
        folder.sources.add(digest_of(draft))
    shutil.rmtree(checkpoints, ignore_errors=True)
    tell_of_earlier(folder.moved_to)
    out.print(f"Wrote {output} after {time.monotonic() - began:.0f} s", soft_wrap=True)


def _adapt(samples: list["Sample"], start: Path | None, seed: int) -> Model:
    from weedscout.adapt import adapt_model

    with progress_display() as progress:
        model = adapt_model(load_model(start), samples, seed=seed, progress=progress)
    out.print(f"Learnt from {model.info.trained_on[-1]}.")
    return model


def _teach_species(model: Model, samples: list["Sample"], encoder: Encoder, seed: int) -> Model:
    from weedscout.species import teach_species

    with progress_display() as progress:
        taught, notices = teach_species(
            model, samples, encoder=encoder.value, seed=seed, progress=progress
        )
    if taught is not model and (species := taught.classifier.species):
        each = (f"{s.name} ({s.plant_class}, {s.examples})" for s in species.taught if s.name)
        out.print(f"Species, with their classes and examples: {', '.join(each)}.", soft_wrap=True)
    for notice in notices:
        out.print(f"Note: {COMMAND.of(notice)}", soft_wrap=True)
    return taught


def _from_rows(photos: list[Path], output: Path, start: Path | None, seed: int) -> None:
    from weedscout.from_rows import teach_from_rows

    with _model_folder(output, start or BUNDLED) as folder, progress_display() as progress:
        taught = teach_from_rows(load_model(start), photos, seed=seed, progress=progress)
        taught.model.save(folder.drafts / output.name)
        folder.sources.add(taught.model.digest)
    for cause in taught.unread:
        out.print(f"Passed over {COMMAND.of(cause)}", soft_wrap=True)
    out.print(f"Learnt from the rows in {taught.with_rows} of {taught.tried} photos.")
    tell_of_earlier(folder.moved_to)
    out.print(f"Wrote {output}. Check its overlays before you spray.", soft_wrap=True)


def _model_folder(output: Path, start: Path) -> OutputFolder:
    """A model that is in the way moves aside. No record is left beside the new one."""
    name, known = output.name, None
    with suppress(ModelError):
        known = {name: load_model(output, device="cpu").digest}
    return OutputFolder(
        output.parent,
        f"train-{name}",
        planned=[name],
        inputs=[start],
        known=known,
        keep_record=False,
    )


def _fine_tune(
    datasets: list["DataSet"],
    checkpoints: Path,
    start: Path | None,
    working_size: int | None,
    mm_per_px: float | None,
    steps: int | None,
    seed: int,
) -> Model:
    from weedscout.training.pixel import train_pixel_model

    try:
        with progress_display() as progress:
            trained = train_pixel_model(
                datasets,
                start=load_model(start),
                working_size=working_size,
                mm_per_px=mm_per_px,
                steps=steps,
                seed=seed,
                checkpoints=checkpoints,
                progress=progress,
            )
    except KeyboardInterrupt:
        complain("interrupted; run the same command again to resume")
        raise
    _print_outcome(trained)
    return trained.model


def _print_outcome(trained: "Trained") -> None:
    info = trained.model.info
    if trained.resumed:
        out.print("Resumed an interrupted run.")
    out.print(
        f"Trained on {counted(trained.training_photos, 'photo')} "
        f"at a working size of {info.working_size} px. "
        f"Classes: {', '.join(info.classes)}. Steps: {', '.join(trained.model.steps.names)}.",
        soft_wrap=True,
    )
    if trained.validation_photos:
        out.print(f"Scores on the {counted(trained.validation_photos, 'photo')} held out:")
    else:
        out.print("Too few photos to hold one out. These scores, on the training photos, flatter:")
    table = Table("score", "before", "after", box=box.SIMPLE_HEAD)
    for key, title in [*((each.key, each.title) for each in MAIN_COLUMNS), ("accuracy",) * 2]:
        if trained.after[key] is not None:
            table.add_row(title, shown(key, trained.before[key]), shown(key, trained.after[key]))
    out.print(table)
    if not trained.improved:
        out.print("The new model is no better on these photos than the one that it started from.")
