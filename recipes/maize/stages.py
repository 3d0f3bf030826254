"""The stretches of training, and the scenes that each is fed."""

from dataclasses import dataclass

from recipes.maize.canopies import closed_canopy
from recipes.maize.hard_light import enlarged
from recipes.maize.rehearsal import Rehearsal
from recipes.maize.sown_fields import sown_field
from recipes.maize.start import INHERITED
from recipes.maize.supplies import Supplies
from weedscout.training.pixel.canvas import Canvas
from weedscout.training.pixel.dice import Dice
from weedscout.training.pixel.loop import Schedule
from weedscout.training.pixel.scenes import Variety, photo_scene

ANY_FIELD = Variety(
    zoom=(0.4, 2.2),
    crop_lengths=(28, 650),
    pasted_crop=0.5,
    pasted_weeds=0.6,
    harshness=0.75,
    plain=0.3,
    lookalikes=0.35,
)
CANOPIES = 0.025


@dataclass(frozen=True)
class Stage:
    """A schedule, and what it trains on."""

    name: str
    seed: int
    schedule: Schedule
    side: int
    """Of a scene, in pixels."""
    batch: int
    """The new scenes of a step."""
    without: tuple[str, ...] = ()
    """The folders that it does not see."""
    frozen: tuple[str, ...] = ()
    """The layers that it leaves as they are."""
    mined: bool = False
    """Whether its scenes dwell on the false weeds of the stage before it."""
    rounded: bool = False
    """Whether it meets the errors of 8-bit integers."""
    sown: float = 0.45
    """The share of its scenes that are sown fields."""

    def feed(self, supplies: Supplies) -> Rehearsal:
        """Its batches."""

        def make_scene(dice: Dice) -> Canvas:
            if dice.chance(CANOPIES):
                return closed_canopy(supplies, self.side, dice)
            if dice.chance(self.sown):
                return sown_field(supplies, self.side, dice)
            scene = photo_scene(supplies.sources, ANY_FIELD, self.side, dice)
            if dice.chance(0.1):
                scene.rgb = enlarged(scene.rgb, dice.uniform(0.45, 0.9), dice)
            return scene

        return Rehearsal(make_scene, self.batch, 0.7, self.seed, recalled=2 * self.batch)


LEFT_OUT = ("es-sand", "dead-tufts")
"""So that the first stage can be judged on fields that it never saw."""

STAGES = (
    Stage("warm-up", 3, Schedule(200, 5e-3, live_norms=True), 384, 32, LEFT_OUT, INHERITED),
    Stage("first", 1, Schedule(3000, 3e-3, 0.05, live_norms=True), 384, 32, LEFT_OUT),
    Stage("second", 2, Schedule(4500, 2e-3, 0.05, live_norms=True), 384, 32, mined=True),
    Stage(
        "third", 4, Schedule(2500, 1e-3, 0.05, live_norms=True), 512, 20, mined=True, rounded=True
    ),
)
