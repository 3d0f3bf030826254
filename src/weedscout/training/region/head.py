"""System A's new head on frozen features: dense 512, ReLU, dropout 0.5, dense, softmax."""

from dataclasses import dataclass

import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from weedscout.errors import ModelError
from weedscout.progress import Progress, silent
from weedscout.training.region.backbone import FEATURES, Backbone
from weedscout.training.region.graph import Graph
from weedscout.training.region.odds import balancing_weights
from weedscout.training.region.options import RegionOptions

Floats = NDArray[np.float32]
Labels = NDArray[np.integer]

HIDDEN = 512
DROPOUT = 0.5


@dataclass(frozen=True, eq=False)
class Head:
    """The weights after the last epoch, and the loss and accuracy of every epoch."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats
    history: list[dict[str, float]]

    def scores(self, features: Floats) -> Floats:
        """A column per class; the highest is the call."""
        hidden = (features @ self.hidden.T + self.hidden_bias).clip(0)
        return np.asarray(hidden @ self.output.T + self.output_bias)

    def to_onnx(self, backbone: Backbone, sharpness: float) -> onnx.ModelProto:
        """The graph from pictures to probabilities."""
        graph = Graph(backbone.to_onnx())
        hidden = graph.add("Gemm", FEATURES, self.hidden, self.hidden_bias, transB=1)
        active = graph.add("Relu", hidden)
        scores = graph.add("Gemm", active, self.output, self.output_bias, transB=1)
        return graph.finish(scores, len(self.output), sharpness, np.float32)


def fit_head(
    features: Floats,
    labels: Labels,
    val: Floats,
    val_labels: Labels,
    options: RegionOptions,
    progress: Progress = silent,
) -> Head:
    """Train with Adam on cross-entropy in which each class weighs the same."""
    rows, truth, weights = _tensors(features, labels)
    val_rows, val_truth, val_weights = _tensors(val, val_labels)
    history = []
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(options.seed)
        head = torch.nn.Sequential(
            torch.nn.Linear(rows.shape[1], HIDDEN),
            torch.nn.ReLU(),
            torch.nn.Dropout(DROPOUT),
            torch.nn.Linear(HIDDEN, int(labels.max()) + 1),
        )
        optimiser = torch.optim.Adam(head.parameters(), options.learning_rate, fused=True)
        for epoch in range(options.epochs):
            progress("Training the head", epoch, options.epochs)
            head.train()
            for batch in torch.randperm(len(rows)).split(options.batch_size):
                optimiser.zero_grad()
                _loss(head(rows[batch]), truth[batch], weights[batch]).backward()
                optimiser.step()
            head.eval()
            with torch.no_grad():
                scores, val_scores = head(rows), head(val_rows)
            history.append(
                {
                    "epoch": epoch + 1,
                    "loss": float(_loss(scores, truth, weights)),
                    "accuracy": float((scores.argmax(1) == truth).double().mean()),
                    "val_loss": float(_loss(val_scores, val_truth, val_weights)),
                    "val_accuracy": float((val_scores.argmax(1) == val_truth).double().mean()),
                }
            )
            if not np.isfinite(history[-1]["loss"]):
                raise ModelError("training diverged; check the weights, or lower the learning rate")
    hidden, hidden_bias, output, output_bias = (p.detach().numpy() for p in head.parameters())
    return Head(hidden, hidden_bias, output, output_bias, history)


def _tensors(features: Floats, labels: Labels) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    weights = torch.tensor(balancing_weights(labels), dtype=torch.float32)
    return torch.tensor(features), torch.tensor(labels, dtype=torch.int64), weights


def _loss(scores: torch.Tensor, truth: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return (torch.nn.functional.cross_entropy(scores, truth, reduction="none") * weights).mean()
