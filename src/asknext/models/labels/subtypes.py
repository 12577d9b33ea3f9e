"""Workers who err together (EBCC; Li, Rubinstein and Cohn, 2019).

Each class has subtypes, such as its easy and its misleading items, and a worker has a confusion row for each.
"""

import numpy as np
import scipy.sparse as sp
from scipy.special import digamma

from asknext.models.labels import constants
from asknext.models.labels.votes import Votes
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Singles
from asknext.support.runtime import progress

# The paper's priors: on a row's right answer, and on the subtypes of a class together.
_RIGHT, _SPARSITY = 4.0, 0.1
# With many classes, fewer subtypes keep the work in bounds.
_MOST_STATES = 64


def fit(votes: Votes) -> np.ndarray:
    """Each item's probability of each state, with shape (items, classes, subtypes), by mean-field inference."""
    # numba takes a while to import, which `import asknext` should not pay.
    from asknext.models.labels.passes import gather, scatter
    from asknext.support.compiled import LANES, aligned_zeros

    classes, start, matrix = votes.classes, votes.shares(), votes.matrix
    subtypes = int(np.clip(_MOST_STATES // classes, 2, constants.SUBTYPES))
    # Only the pairs of a worker and a label that occur are kept, which among many classes is few of them.
    cells, cell = np.unique(matrix.indices, return_inverse=True)
    answers = matrix.indptr.astype(np.int64), cell.astype(np.int32), matrix.data.astype(np.float32)
    worker = np.unique(cells // classes, return_inverse=True)[1]
    by_worker = sp.csr_array((np.ones(len(cells), np.float32), (worker, np.arange(len(cells)))))
    # The paper gives every mistake 1, which among many classes would outweigh the right answer.
    rows = np.where(np.eye(classes), _RIGHT, min(1, _RIGHT / (classes - 1))).astype(np.float32)
    prior, shares = rows[cells % classes].repeat(subtypes, axis=1), start.sum(axis=0) + 1
    # All classes are split alike, so that a tie stays a tie.
    split = np.random.default_rng(0).dirichlet(np.ones(subtypes), (votes.items, 1))
    used = np.s_[..., : classes * subtypes]
    width = -(-classes * subtypes // LANES) * LANES
    belonging, counts, logs = (aligned_zeros(height, width) for height in (votes.items, len(cells), len(cells)))
    belonging[used] = (start[:, :, None] * split).reshape(votes.items, -1)
    # The states that only fill a line are as good as impossible.
    leaning = np.full(width, -1e30, np.float32)
    for _ in progress(range(constants.SUBTYPE_ROUNDS), "Finding shared mistakes"):
        counts[:] = 0
        scatter(*answers, belonging, counts, totals := np.zeros(width))
        sizes = totals[used].reshape(classes, subtypes)
        states = digamma(sizes + _SPARSITY / subtypes) - digamma(sizes.sum(axis=1, keepdims=True) + _SPARSITY)
        states += digamma(shares + sizes.sum(axis=1))[:, None]
        leaning[used] = states.ravel() - states.max() - 1
        logs[used] = _digamma(counts[used] + prior) - _digamma(by_worker @ counts[used] + rows[0].sum())[worker]
        gather(*answers, np.minimum(logs, 0, out=logs), leaning, belonging)
        np.exp(belonging, out=belonging)
    belonging = belonging[used]
    return (belonging / belonging.sum(axis=1, keepdims=True)).reshape(votes.items, classes, subtypes)


def _digamma(x: Singles) -> Singles:
    """Three steps of the recurrence and then the asymptotic series, to 10⁻⁵. SciPy's takes ten times as long."""
    y = x + 2.5
    return np.asarray(np.log(y + 1 / (24 * y + 3.7 / y)) - 1 / x - (2 * x + 3) / ((x + 1) * (x + 2)))


def log_odds(belonging: np.ndarray, known: Known, classes: int) -> Floats:
    """Only known labels can tell that a whole subtype is misread. Each is left out of its own item's odds."""
    states = belonging.reshape(len(belonging), -1)
    own = np.repeat(np.eye(belonging.shape[1], classes), belonging.shape[2], axis=0)
    seen, labels = states[known.index].astype(float), np.eye(classes)[known.value.astype(int)]
    counts = constants.PSEUDO_COUNT * classes * own + seen.T @ labels
    sizes = counts.sum(axis=1)
    p = states @ (counts / sizes[:, None])
    p[known.index] = (share := seen / (sizes - seen)) @ counts - (share * seen).sum(axis=1, keepdims=True) * labels
    return np.log(np.maximum(p, 1e-14))
