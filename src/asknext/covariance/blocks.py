"""Coordinates for classes, and covariances that are block diagonal in them."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import helmert

from asknext.contracts.covariances import Belief
from asknext.covariance.choice import choose
from asknext.covariance.layers import Layers
from asknext.covariance.low_rank import LowRank
from asknext.support.arrays import Floats, ratio
from asknext.support.runtime import require_memory


def contrasts(classes: int) -> Floats:
    """One row of `classes` − 1 coordinates for each class. Squared distances are those of one-hot vectors."""
    return np.asarray(helmert(classes).T)


def class_belief(draws: np.ndarray, risks: Floats | None = None) -> Belief:
    """The covariance of classes that are independent given a parameter η.

    `draws` holds p(class | η) with shape (items, classes, draws of η). By the law of total variance the result is
    block diagonal plus low rank. Turning each item to its block's eigenvectors keeps the trace, and leaves a diagonal.
    With `risks`, each item is scaled to that total variance.
    """
    items, classes, count = draws.shape
    require_memory(16 * items * classes * (count + 2 * classes), "the covariance of the classes", "use fewer items")
    mean, basis = draws.mean(axis=2, dtype=float), contrasts(classes)
    within = mean[:, :, None] * np.eye(classes) - draws @ draws.swapaxes(1, 2) / count
    variances, axes = np.linalg.eigh(basis.T @ within @ basis)
    spread = (basis @ axes).swapaxes(1, 2) @ (draws - mean[:, :, None])
    # A known item's draws are all alike, and rounding must not leave it a doubt.
    variances = np.where(variances > 1e-7, variances, 0)
    if risks is not None:
        scale = ratio(risks, variances.sum(axis=1) + np.einsum("icd,icd->i", spread, spread) / count)
        variances, spread = variances * scale[:, None], spread * np.sqrt(scale)[:, None, None]
    covariance = LowRank(variances.ravel(), spread.reshape(-1, count), np.eye(count) / count)
    return Belief(choose(covariance), np.repeat(np.arange(items), classes - 1))


def tag_belief(each: Sequence[Belief]) -> Belief:
    """Of independent tags, each with one coordinate for an item."""
    tag, owner = np.divmod(np.arange(len(each) * len(each[0].owner)), len(each[0].owner))
    inner = np.concatenate([np.broadcast_to(belief.layer, belief.owner.shape) for belief in each])
    return Belief(Layers([belief.covariance for belief in each], tag), owner, layer=inner * len(each) + tag)
