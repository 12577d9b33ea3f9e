"""The passes over the answers that every fit repeats. Item i has the answers from `starts[i]` to `starts[i + 1]`."""

from asknext.support.arrays import Floats, Ints
from asknext.support.compiled import at, kernel


@kernel
def total(starts: Ints, worker: Ints, amounts: Floats, by_item: Floats, by_worker: Floats) -> None:
    for item in range(len(by_item)):
        subtotal = 0.0
        for t in range(starts[item], starts[item + 1]):
            subtotal += amounts[at(t)]
            by_worker[at(worker[at(t)])] += amounts[at(t)]
        by_item[item] = subtotal


@kernel
def settle(
    starts: Ints, worker: Ints, weight: Floats, x: Floats, own: Floats, bias: Floats, theta: Floats, pull: Floats
) -> None:
    """Move each `theta` by its `own` variance times its unbiased answers, and add what is left over to `pull`.

    An empty `x` stands for zeros.
    """
    for item in range(len(theta)):
        weighted = 0.0
        for t in range(starts[item], starts[item + 1]):
            weighted += weight[at(t)] * ((x[at(t)] if len(x) else 0.0) - bias[at(worker[at(t)])])
        theta[item] = value = theta[item] + own[item] * weighted
        for t in range(starts[item], starts[item + 1]):
            j = at(worker[at(t)])
            pull[j] += weight[at(t)] * ((x[at(t)] if len(x) else 0.0) - bias[j] - value)


@kernel
def student_weights(
    starts: Ints, worker: Ints, x: Floats, items: Floats, workers: Floats, weights: Floats, squares: Floats
) -> None:
    """Divide `weights` by 1 + r²/(νv), and total each worker's weighted r², which includes the doubt about θ and b.

    The columns of `items` are θ and its doubt. Those of `workers` are b, its doubt and 1/(νv).
    """
    for item in range(len(items)):
        for t in range(starts[item], starts[item + 1]):
            j = at(worker[at(t)])
            residual = x[at(t)] - items[item, 0] - workers[j, 0]
            squared = residual * residual + items[item, 1] + workers[j, 1]
            weights[at(t)] /= 1 + squared * workers[j, 2]
            squares[j] += weights[at(t)] * squared
