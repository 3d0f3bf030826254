"""The two SVMs, as plain arrays that NumPy and an ONNX graph evaluate alike.

Labels are column numbers from 0. Each pair of classes has its own SVM, and a class's score is
its worst margin against another: positive only for the class that beats all the others.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import onnx
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.svm import SVC

from weedscout.models.region import INPUT
from weedscout.training.region.graph import Graph
from weedscout.training.region.odds import balanced_accuracy

Floats = NDArray[np.floating]
Labels = NDArray[np.integer]

# On classes that overlap, a polynomial kernel can keep the solver busy for hours.
_MOST_ITERATIONS = 3_000_000


@dataclass(frozen=True, eq=False)
class Margins:
    """A linear map to each class's margins against the others."""

    weights: Floats
    bias: Floats
    classes: int

    def scores(self, rows: Floats) -> Floats:
        """A column per class."""
        margins = rows @ self.weights + self.bias
        return np.asarray(margins.reshape(len(rows), self.classes, self.classes - 1).min(axis=2))

    def finish(self, graph: Graph, rows: str, sharpness: float) -> onnx.ModelProto:
        """End a graph with the probabilities that go with `scores`."""
        margins = graph.add("Add", graph.add("MatMul", rows, self.weights), self.bias)
        table = graph.add("Reshape", margins, np.array([-1, self.classes, self.classes - 1]))
        scores = graph.add("ReduceMin", table, np.array([2]), keepdims=0)
        return graph.finish(scores, self.classes, sharpness, self.weights.dtype.type)


@dataclass(frozen=True, eq=False)
class LinearSvm:
    """System A's SVM. `search` holds the mean validation recall at each C that was tried."""

    margins: Margins
    c: float
    search: dict[float, float]

    def scores(self, features: Floats) -> Floats:
        """A column per class; the highest is the call."""
        return self.margins.scores(features)

    def to_onnx(self, sharpness: float) -> onnx.ModelProto:
        """The graph from features to probabilities."""
        graph = Graph.of_vectors(len(self.margins.weights), np.float32)
        return self.margins.finish(graph, INPUT, sharpness)


def fit_linear_svm(
    features: Floats, labels: Labels, val: Floats, val_labels: Labels, c_values: Sequence[float]
) -> LinearSvm:
    """The linear SVM with the lowest of the Cs that are best on the validation set."""
    # Centring changes no margin, and lets single precision carry the products.
    mean = features.mean(axis=0)
    centred = features - mean
    products, val_products = (centred @ centred.T).astype(np.float64), (val - mean) @ centred.T
    fits, search = {}, {}
    bounded = True
    for c in sorted(c_values):
        # Once no coefficient is held back by C, a higher C gives the same SVM.
        if bounded:
            solved = _solve(products, labels, kernel="precomputed", C=c)
            limits = c * solved.class_weight_[labels[solved.support_]]
            bounded = bool((abs(solved.dual_coef_) >= limits * (1 - 1e-9)).any())
        fits[c] = solved
        called = _margins(solved).scores(val_products[:, solved.support_]).argmax(axis=1)
        search[c] = balanced_accuracy(val_labels, called)
    best = max(search, key=search.__getitem__)
    dual = _margins(fits[best])
    weights = centred[fits[best].support_].T @ dual.weights.astype(np.float32)
    bias = dual.bias - mean.astype(np.float64) @ weights
    return LinearSvm(Margins(weights, bias.astype(np.float32), dual.classes), best, search)


@dataclass(frozen=True, eq=False)
class KernelSvm:
    """System B's SVM on standardised features; `degree` None is the RBF kernel.

    Features are first clipped to the training range, beyond which a polynomial is arbitrary.
    """

    low: Floats
    high: Floats
    mean: Floats
    deviation: Floats
    degree: int | None
    support: Floats
    margins: Margins
    converged: bool

    def scores(self, features: Floats) -> Floats:
        """A column per class; the highest is the call."""
        scaled = (features.clip(self.low, self.high) - self.mean) / self.deviation
        if self.degree is None:
            return self.margins.scores(rbf_kernel(scaled, self.support))
        return self.margins.scores(polynomial_kernel(scaled, self.support, degree=self.degree))

    def to_onnx(self, sharpness: float) -> onnx.ModelProto:
        """The graph from unscaled features to probabilities."""
        gamma = 1 / len(self.mean)
        graph = Graph.of_vectors(len(self.mean), np.float64)
        clipped = graph.add("Min", graph.add("Max", INPUT, self.low), self.high)
        scaled = graph.add("Div", graph.add("Sub", clipped, self.mean), self.deviation)
        if self.degree is None:
            apart = graph.add("Sub", graph.add("Unsqueeze", scaled, np.array([1])), self.support)
            distances = graph.add("ReduceSumSquare", apart, np.array([2]), keepdims=0)
            kernel = graph.add("Exp", graph.add("Mul", distances, np.array(-gamma)))
        else:
            base = graph.add("Add", graph.add("MatMul", scaled, gamma * self.support.T), np.ones(1))
            kernel = graph.add("Pow", base, np.array(float(self.degree)))
        return self.margins.finish(graph, kernel, sharpness)


def fit_kernel_svm(features: Floats, labels: Labels, degree: int | None, c: float = 1) -> KernelSvm:
    """Fit with the kernel (x·y / n + 1)^degree, or exp(−|x − y|² / n), on n features."""
    low, high, mean = features.min(axis=0), features.max(axis=0), features.mean(axis=0)
    deviation = np.where(low < high, features.std(axis=0), 1.0)
    kernel = {"kernel": "rbf"} if degree is None else {"kernel": "poly", "degree": degree}
    solved = _solve((features - mean) / deviation, labels, C=c, gamma="auto", coef0=1, **kernel)
    support, converged = solved.support_vectors_, solved.fit_status_ == 0
    return KernelSvm(low, high, mean, deviation, degree, support, _margins(solved), converged)


def _solve(rows: Floats, labels: Labels, **settings: object) -> SVC:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return SVC(class_weight="balanced", max_iter=_MOST_ITERATIONS, **settings).fit(rows, labels)


def _margins(solved: SVC) -> Margins:
    """Unpack libsvm's coefficients into a map from the kernel values of the support vectors."""
    classes = len(solved.classes_)
    owner = np.repeat(np.arange(classes), solved.n_support_)
    # With two classes, scikit-learn turns the signs round to favour the second.
    sign = -1 if classes == 2 else 1
    weights = np.zeros((len(owner), classes, classes - 1))
    bias = np.zeros((classes, classes - 1))
    for pair, (first, second) in enumerate(combinations(range(classes), 2)):
        coefficients = sign * (
            solved.dual_coef_[second - 1] * (owner == first)
            + solved.dual_coef_[first] * (owner == second)
        )
        weights[:, first, second - 1], weights[:, second, first] = coefficients, -coefficients
        bias[first, second - 1] = sign * solved.intercept_[pair]
        bias[second, first] = -bias[first, second - 1]
    return Margins(weights.reshape(len(owner), -1), bias.ravel(), classes)
