"""Workers who err together (EBCC; Li, Rubinstein and Cohn, 2019).

Each class has subtypes, such as its easy and its misleading items, and a worker has a confusion row for each.
"""

import numpy as np
from scipy.special import digamma

from asknext.models.labels import constants
from asknext.models.labels.votes import Votes
from asknext.problem.known import Known
from asknext.support.arrays import Floats
from asknext.support.runtime import progress

# The paper's priors: on a row's right answer, and on the subtypes of a class together.
_RIGHT, _SPARSITY = 4.0, 0.1
# With many classes, fewer subtypes keep the work in bounds.
_MOST_STATES = 64


def fit(votes: Votes) -> np.ndarray:
    """Each item's probability of each state, with shape (items, classes, subtypes), by mean-field inference."""
    # numba takes a while to import, which `import asknext` should not pay.
    from asknext.models.labels.passes import gather, scatter

    classes, start, matrix = votes.classes, votes.shares(), votes.matrix
    subtypes = int(np.clip(_MOST_STATES // classes, 2, constants.SUBTYPES))
    # Only the pairs of a worker and a label that occur are kept, which among many classes is few of them.
    cells, cell = np.unique(matrix.indices, return_inverse=True)
    answers = matrix.indptr.astype(np.int64), cell.astype(np.int32), matrix.data.astype(np.float32)
    _, firsts, worker = np.unique(cells // classes, return_index=True, return_inverse=True)
    # The paper gives every mistake 1, which among many classes would outweigh the right answer.
    rows = np.where(np.eye(classes), _RIGHT, min(1, _RIGHT / (classes - 1))).astype(np.float32)
    prior, shares = rows[cells % classes].repeat(subtypes, axis=1), start.sum(axis=0) + 1
    # All classes are split alike, so that a tie stays a tie.
    split = np.random.default_rng(0).dirichlet(np.ones(subtypes), (votes.items, 1))
    belonging = (start[:, :, None] * split).reshape(votes.items, -1).astype(np.float32)
    for _ in progress(range(constants.SUBTYPE_ROUNDS), "Finding shared mistakes"):
        sizes = scatter(*answers, belonging, counts := np.zeros_like(prior)).reshape(classes, subtypes)
        states = digamma(sizes + _SPARSITY / subtypes) - digamma(sizes.sum(axis=1, keepdims=True) + _SPARSITY)
        states += digamma(shares + sizes.sum(axis=1))[:, None]
        logs = digamma(counts + prior) - digamma(np.add.reduceat(counts, firsts) + rows[0].sum())[worker]
        gather(*answers, logs, states.ravel().astype(np.float32), belonging)
        np.exp(belonging, out=belonging)
    return (belonging / belonging.sum(axis=1, keepdims=True)).reshape(votes.items, classes, subtypes)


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
