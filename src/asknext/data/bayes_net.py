"""A Bayesian network with the user's names for its variables and their states."""

from typing import Any, NamedTuple

import numpy as np

from asknext.support.arrays import Floats
from asknext.support.errors import InputError, listing

# Tables are often typed to two decimals.
_ROUNDING = 0.021


class BayesNet(NamedTuple):
    """A factor's scope lists a variable's parents and then the variable."""

    names: list[str]
    states: list[list[str]]
    factors: list[tuple[list[int], Floats]]


def as_bayes_net(network: Any) -> BayesNet:
    """From pyAgrum's, whose tables have their axes in the reverse order of their names."""
    if isinstance(network, BayesNet):
        return network
    if not hasattr(network, "cpt"):
        raise InputError(f"give what read_network returns, or a pyAgrum BayesNet, not a {type(network).__name__}")
    if not (variables := [network.variable(node) for node in sorted(network.nodes())]):
        raise InputError("the network has no variables")
    names, states = [each.name() for each in variables], [list(each.labels()) for each in variables]
    position, factors = {name: number for number, name in enumerate(names)}, []
    for name in names:
        scope, table = [position[each] for each in network.cpt(name).names[::-1]], network.cpt(name).toarray()
        if (wrong := ~(np.abs((sums := table.sum(axis=-1, keepdims=True)) - 1) <= _ROUNDING)).any():
            row = zip(scope[:-1], np.argwhere(wrong)[0], strict=False)
            given = listing(f"{names[parent]}={states[parent][state]}" for parent, state in row)
            raise InputError(
                f"the probabilities of {name!r}{given and f' given {given}'} add up to {sums[wrong][0]:.3g}, not 1"
            )
        factors.append((scope, table / sums))
    return BayesNet(names, states, factors)
