"""From a classifier's scores to probabilities in which every class starts out equally likely."""

import numpy as np
from numpy.typing import NDArray

_FACTORS = np.geomspace(0.05, 50, 121)


def balancing_weights(labels: NDArray[np.integer]) -> NDArray[np.float64]:
    """A weight for each example, with mean 1, that gives each class the same total."""
    _, index, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.asarray(len(labels) / (len(counts) * counts[index]), np.float64)


def balanced_accuracy(true: NDArray[np.integer], called: NDArray[np.integer]) -> float:
    """The mean of the classes' recalls."""
    return float(np.average(true == called, weights=balancing_weights(true)))


def fit_sharpness(scores: NDArray[np.floating], labels: NDArray[np.integer]) -> float:
    """The factor on the scores whose softmax best fits held-out labels (column numbers).

    One factor for all classes never changes which class scores highest.
    """
    count, classes = scores.shape
    # Platt's soft targets: a few right answers are no ground for certainty.
    targets = np.full(scores.shape, 1 / (count + classes))
    targets[np.arange(count), labels] += count / (count + classes)
    targets *= balancing_weights(labels)[:, None]

    def loss(factor: float) -> float:
        logits = factor * scores
        return float((targets * (np.logaddexp.reduce(logits, axis=1)[:, None] - logits)).sum())

    return float(min(_FACTORS, key=loss))
