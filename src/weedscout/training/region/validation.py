"""System B's measures of a two-class SVM, in which weed is the positive class."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedGroupKFold

from weedscout.errors import LabelError
from weedscout.training.region.svm import Floats, KernelSvm, fit_kernel_svm

Flags = NDArray[np.bool_]

FOLDS = 10
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


def photo_folds(weed: Flags, groups: Sequence[str], seed: int = 0) -> list[Flags]:
    """The held-out regions of each of ten folds, or of each photo where there are fewer.

    A photo's regions share a fold. A fold that leaves a class out of either side has no ROC
    curve, and is dropped.
    """
    count = min(FOLDS, len(set(groups)), int(np.bincount(weed).max()))
    folds = []
    if count > 1:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            dealer = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
            folds = [np.isin(range(len(weed)), out) for _, out in dealer.split(weed, weed, groups)]
    folds = [held for held in folds if _mixed(weed[held]) and _mixed(weed[~held])]
    if len(folds) < 2:
        raise LabelError(
            "too few samples: cross-validation needs two or more photos with both crop and weeds"
        )
    return folds


def cross_validate(
    features: Floats, weed: Flags, folds: Sequence[Flags], degree: int | None, c: float = 1
) -> dict[str, Any]:
    """The folds' mean AUC, and their mean true-positive rate at `FALSE_POSITIVE_RATES`.

    Each fold's scaling comes from its own training regions.
    """
    areas, curves, converged = [], [], True
    for held in folds:
        svm = fit_kernel_svm(features[~held], weed[~held].astype(int), degree, c)
        margins = svm.scores(features[held])[:, 1]
        false, true, _ = roc_curve(weed[held], margins)
        areas.append(roc_auc_score(weed[held], margins))
        curves.append(np.interp(FALSE_POSITIVE_RATES, false, true))
        converged &= svm.converged
    return {
        "auc": float(np.mean(areas)),
        "auc_sd": float(np.std(areas, ddof=1)),
        "converged": bool(converged),
        "roc": np.mean(curves, axis=0).tolist(),
    }


def held_out_scores(svm: KernelSvm, features: Floats, weed: Flags) -> dict[str, float | None]:
    """Accuracy, AUC, and the share of the crop that is hit when every weed is found."""
    scores = dict.fromkeys(("accuracy", "auc", "fpr_all_weeds_found"))
    if len(weed):
        margins = svm.scores(features)[:, 1]
        scores["accuracy"] = float(((margins > 0) == weed).mean())
        if _mixed(weed):
            scores["auc"] = float(roc_auc_score(weed, margins))
            scores["fpr_all_weeds_found"] = float((margins[~weed] >= margins[weed].min()).mean())
    return scores


def _mixed(weed: Flags) -> bool:
    return bool(weed.any() and not weed.all())
