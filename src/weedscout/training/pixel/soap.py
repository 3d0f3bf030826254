"""SOAP (Vyas et al. 2024): AdamW along the principal axes of each layer's gradients.

A step takes a little longer than AdamW's and teaches more, which counts when minutes are few.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
MEMORY = 0.99
WIDEST = 600
"""A side of a weight matrix beyond this keeps its own axes: turning it would cost too much."""
FIRST_TURNS = (5, 15)
TURN_EVERY = 40
SETTLED = 1500
"""From this step on the axes change slowly, and are turned a fifth as often."""


class Soap(torch.optim.Optimizer):
    """For layers that mix channels. Biases and depthwise filters have no axes to turn."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights in group["params"]:
            if weights.grad is None:
                continue
            gradient = weights.grad.reshape(len(weights), -1)
            if not (state := self.state[weights]):
                state |= _new_state(gradient)
            weights *= 1 - group["lr"] * group["weight_decay"]
            weights.sub_(_direction(gradient, state).view(weights.shape), alpha=group["lr"])


def optimisers(parameters: Iterable[Tensor], weight_decay: float) -> list[torch.optim.Optimizer]:
    """SOAP for the layers that it suits, and Adam for the rest."""
    mixing: list[Tensor] = []
    others: list[Tensor] = []
    for each in parameters:
        (mixing if each.ndim > 1 and each.shape[1] > 1 else others).append(each)
    adam = torch.optim.Adam(others, betas=(MOMENTUM, MEMORY), foreach=True)
    return [Soap(mixing, weight_decay), adam]


def _new_state(gradient: Tensor) -> dict[str, Any]:
    sides = {side: size for side, size in enumerate(gradient.shape) if size <= WIDEST}
    return {
        "steps": 0,
        "mean": torch.zeros_like(gradient),
        "square": torch.zeros_like(gradient),
        "spreads": {side: gradient.new_zeros(size, size) for side, size in sides.items()},
        "axes": {side: torch.eye(size, device=gradient.device) for side, size in sides.items()},
    }


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    state["steps"] += 1
    steps, axes = state["steps"], state["axes"]
    for side, spread in state["spreads"].items():
        rows = gradient.T if side else gradient
        spread.addmm_(rows, rows.T, beta=MEMORY)
        if steps in FIRST_TURNS or steps % (TURN_EVERY * (5 if steps > SETTLED else 1)) == 0:
            new = torch.linalg.eigh(spread.double())[1].float()
            state["square"] = _turn(state["square"], {side: (axes[side].T @ new).square()})
            axes[side] = new
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    state["square"].lerp_(_turn(gradient, axes).square(), 1 - MEMORY)
    scale = (state["square"] / (1 - MEMORY**steps)).sqrt() + 1e-8
    along_axes = _turn(state["mean"], axes) / scale / (1 - MOMENTUM**steps)
    return _turn(along_axes, {side: each.T for side, each in axes.items()})


def _turn(matrix: Tensor, axes: dict[int, Tensor]) -> Tensor:
    """The matrix along other axes, given for its rows (0), its columns (1), both or neither."""
    for side, each in axes.items():
        matrix = matrix @ each if side else each.T @ matrix
    return matrix
