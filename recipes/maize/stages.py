"""The stretches of training, and the scenes that each is fed."""

from dataclasses import dataclass

from recipes.maize.hard_light import enlarged
from recipes.maize.sown_fields import Supplies, sown_field
from recipes.maize.start import INHERITED
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.dice import Dice
from weedscout.training.pixel.feed import Feed
from weedscout.training.pixel.loop import Schedule
from weedscout.training.pixel.scenes import Variety, photo_scene

SCENE_PX = 384
ANY_FIELD = Variety(
    zoom=(0.4, 2.2),
    crop_lengths=(28, 650),
    pasted_crop=0.5,
    pasted_weeds=0.6,
    harshness=0.75,
    plain=0.3,
    lookalikes=0.35,
)


@dataclass(frozen=True)
class Stage:
    """A schedule, and what it trains on."""

    name: str
    seed: int
    schedule: Schedule
    batch: int
    without: tuple[str, ...] = ()
    """The folders that it does not see."""
    frozen: tuple[str, ...] = ()
    """The layers that it leaves as they are."""
    hard: bool = False
    """Whether its scenes dwell on what the stage before it got wrong."""

    def feed(self, supplies: Supplies) -> Feed:
        """Its batches."""

        def make_scene(dice: Dice) -> Canvas:
            if dice.chance(0.55 if self.hard else 0.45):
                return sown_field(supplies, SCENE_PX, dice, hard=self.hard)
            scene = photo_scene(supplies.sources, ANY_FIELD, SCENE_PX, dice)
            if self.hard and dice.chance(0.12):
                scene.rgb = enlarged(scene.rgb, dice.uniform(0.45, 0.9), dice)
            return scene

        return Feed(make_scene, self.batch, harshness=0.7, seed=self.seed)


LEFT_OUT = ("es-sand",)
"""Until the last stage, so that the one before it can be judged on a field that it never saw."""
FIRST_LAYERS = ("stem.", "stages.0")
"""They see only edges and colours, and would take a quarter of a CPU's time."""

WARM_UP = Stage("warm-up", 3, Schedule(300, 5e-3, live_norms=True), 48, LEFT_OUT, INHERITED)
FIRST = Stage("first", 1, Schedule(9000, 2e-3, 0.05, live_norms=True, until=0.8895), 48, LEFT_OUT)
SECOND = Stage("second", 2, Schedule(2000, 3e-4), 8, frozen=FIRST_LAYERS, hard=True)
