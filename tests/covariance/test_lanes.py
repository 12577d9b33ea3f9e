"""Products and solves in single precision, against SciPy's in double."""

import numpy as np
import pytest
import scipy.sparse as sp

from asknext.covariance.randomized import iterative, lanes
from asknext.covariance.randomized.inverse import Randomized
from asknext.covariance.randomized.probes import TIGHT


@pytest.mark.parametrize("count", [3, 16])
def test_a_product_outlasts_a_sorting_of_the_matrix(monkeypatch, count):
    monkeypatch.setattr(lanes, "_WORTH_A_THREAD", 100)
    rng = np.random.default_rng(0)
    matrix = sp.random_array((70, 40), density=0.1, format="csr", rng=rng) @ sp.random_array(
        (40, 50), density=0.2, rng=rng
    )
    assert not matrix.has_sorted_indices
    quick, vectors = lanes.Lanes(matrix), rng.normal(size=(50, count))
    matrix.sort_indices()
    assert quick @ vectors == pytest.approx(matrix @ vectors, abs=1e-5)


@pytest.mark.parametrize(("ridge", "rough"), [(0.1, True), (1e-7, False)])
def test_single_precision_is_kept_for_well_conditioned_solves(monkeypatch, ridge, rough):
    rng, calls, solve = np.random.default_rng(0), [], iterative.solve_roughly
    monkeypatch.setattr(iterative, "solve_roughly", lambda *given, **more: calls.append(1) or solve(*given, **more))
    links = sp.random_array((400, 400), density=0.008, rng=rng) + sp.eye_array(400, k=1)
    precision = (sp.diags_array((links := links + links.T).sum(axis=1) + ridge) - links).tocsr()
    for vectors in rng.normal(size=(400, 16)), np.eye(400, 5):
        exact = np.linalg.solve(precision.toarray(), vectors)
        found = Randomized(precision, np.ones(400, bool))._operator.multiply(vectors, TIGHT)
        assert found == pytest.approx(exact, abs=1e-4 * np.abs(exact).max())
    assert bool(calls) == rough
