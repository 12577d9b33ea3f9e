"""Every exact solver against the plain dense formula."""

import numpy as np
import pytest
import scipy.sparse as sp
from oracles import conditioned, grid, hub_edges, laplacian, random_covariance
from scipy.linalg import block_diag

from asknext.contracts.pairs import Pairs
from asknext.covariance import patchwork
from asknext.covariance.choice import Precision, choose
from asknext.covariance.evaluated import Evaluated
from asknext.covariance.layers import Layers
from asknext.covariance.low_rank import LowRank
from asknext.covariance.patchwork import Patchwork
from asknext.covariance.sparse import symbolic
from asknext.covariance.sparse.ordering import minimum_fill
from asknext.support.errors import InputError
from asknext.support.runtime import limited_threads

SIZE = 40


def sparse_precision(rng, size=SIZE, density=0.08):
    root = sp.random_array((size, size), density=density, rng=rng, data_sampler=rng.standard_normal)
    units = sp.diags_array(rng.uniform(0.3, 3, size))
    return (units @ (root @ root.T + 0.5 * sp.eye_array(size)) @ units).tocsr()


def evaluated(sigma):
    return Evaluated(lambda rows, columns: sigma[rows][:, columns], lambda rows: sigma.diagonal()[rows], len(sigma))


def build(form, rng):
    if form == "dense":
        return choose(sigma := random_covariance(SIZE, rng)), sigma
    if form == "layers":
        layer = np.isin(np.arange(SIZE), [1, 4, 7, 8, 20, 31]).astype(int)
        sigma = random_covariance(SIZE, rng) * np.equal.outer(layer, layer)
        return Layers([choose(sigma[np.ix_(layer == at, layer == at)]) for at in range(2)], layer), sigma
    if form == "evaluated":
        sigma = random_covariance(SIZE, rng)
        return evaluated(sigma), sigma
    if form == "patchwork":
        blocks, basis = np.array([random_covariance(14, rng) for _ in range(3)]), rng.normal(size=(SIZE, 4))
        slot = rng.permutation(42)[:SIZE]
        sigma = block_diag(*blocks)[np.ix_(slot, slot)] + basis @ basis.T
        return Patchwork(blocks, slot, LowRank(np.zeros(SIZE), basis, np.eye(4))), sigma
    if form.startswith("low-rank"):
        diagonal, core = rng.uniform(0.1, 1, SIZE), random_covariance(5, rng)
        basis = rng.normal(size=(SIZE, 5)) * (rng.random((SIZE, 5)) < 0.5)
        stored = sp.csr_array(basis) if form.endswith("sparse") else basis
        return choose(LowRank(diagonal, stored, core)), np.diag(diagonal) + basis @ core @ basis.T
    precision = sparse_precision(rng)
    return choose(Precision(precision), form.removeprefix("precision ")), np.linalg.inv(precision.toarray())


FORMS = "dense, low-rank, low-rank sparse, layers, evaluated, patchwork, precision dense, precision sparse-exact"


@pytest.fixture(params=FORMS.split(", "))
def case(request):
    rng = np.random.default_rng(0)
    return *build(request.param, rng), rng


def test_products_and_variances(case):
    covariance, sigma, rng = case
    vectors = rng.normal(size=(SIZE, 3))
    assert covariance.variances() == pytest.approx(sigma.diagonal())
    assert covariance.multiply(vectors) == pytest.approx(sigma @ vectors)
    assert covariance.multiply(vectors[:, 0]) == pytest.approx(sigma @ vectors[:, 0])


def test_conditioning(case):
    covariance, sigma, rng = case
    picks, noise, surprise = np.array([3, 17, 30]), np.zeros(SIZE), rng.normal(size=(3, 2))
    noise[17] = 0.4
    posterior, shift = covariance.condition(picks, noise[picks])
    assert posterior.multiply(np.eye(SIZE)) == pytest.approx(conditioned(sigma, picks, noise), abs=1e-9)
    moved = sigma[:, picks] @ np.linalg.solve(sigma[np.ix_(picks, picks)] + np.diag(noise[picks]), surprise)
    assert shift(surprise) == pytest.approx(moved, abs=1e-9)
    assert shift(surprise[:, 0]) == pytest.approx(moved[:, 0], abs=1e-9)


@pytest.mark.parametrize("every", [1, 3, 35])
def test_tracking(case, every):
    covariance, sigma, rng = case
    weights = rng.uniform(0, 2, SIZE) * (rng.random(SIZE) < 0.8)
    pairs = Pairs((np.array([[0, 5, 39], [9, 2, 12]]), np.array([[4], [7], [31]])))
    tracker = covariance.track(weights, pairs)
    for count, pick in enumerate(rng.permutation(SIZE)[:35], 1):
        noise = rng.choice([0, 0.3])
        u, after = tracker.observe(pick, noise), conditioned(sigma, [pick], noise)
        assert np.outer(u, u) == pytest.approx(sigma - after, abs=1e-9)
        sigma, both = after, np.array([after, after * weights @ after])
        assert np.array([tracker.variance, tracker.reach]) == pytest.approx(both.diagonal(0, 1, 2), abs=1e-8)
        if count % every == 0:
            assert tracker.across() == pytest.approx(both[:, pairs.rows, pairs.columns], abs=1e-8)


def test_a_patchwork_is_exact_within_patches_and_at_landmarks(monkeypatch):
    monkeypatch.setattr(patchwork, "LANDMARKS", 4)
    monkeypatch.setattr(patchwork, "PATCH", 10)
    place = np.random.default_rng(0).permutation(37)
    sigma = np.exp(-np.sqrt(np.abs(place - place[:, None]) / 9))
    found = Patchwork.of(evaluated(sigma), place[:, None] * 1.0).multiply(np.eye(37))
    patch, exact = np.searchsorted([10, 19, 28], place, "right"), np.isclose(found, sigma)
    assert exact[patch == patch[:, None]].all()
    assert np.sort(patch[exact.all(axis=1)]).tolist() == [0, 1, 2, 3]
    assert np.linalg.eigvalsh(found)[0] > 0


def patterns(rng):
    yield sp.eye_array(1).tocsr()
    yield sp.diags_array(rng.uniform(1, 2, 30)).tocsr()
    yield sp.csr_array(random_covariance(150, rng) + np.eye(150))
    yield laplacian(np.zeros(499, int), np.arange(1, 500), 500, 0.1, rng)
    yield laplacian(np.r_[np.zeros(300, int), 1:600], np.r_[1:301, 2:601], 610, 0.1, rng)
    yield laplacian(*hub_edges(700, rng), 700, 0.1, rng)
    yield sp.block_diag([grid(9), grid(17)], format="csr")
    for _ in range(25):
        yield sparse_precision(rng, int(rng.integers(2, 300)), rng.uniform(0.002, 0.03))


@pytest.mark.parametrize("threads", [1, 3])
def test_sparse_factor_on_many_patterns(threads, monkeypatch):
    monkeypatch.setattr(symbolic, "_THREADED_ENTRIES", 0)
    rng = np.random.default_rng(threads)
    for precision in patterns(rng):
        sigma, weights = np.linalg.inv(precision.toarray()), rng.random(precision.shape[0])
        with limited_threads(threads):
            tracker = choose(Precision(precision), "sparse-exact").track(weights)
            assert tracker.variance == pytest.approx(sigma.diagonal())
            assert tracker.reach == pytest.approx(sigma**2 @ weights)
            assert tracker.observe(0, 0) == pytest.approx(sigma[0] / np.sqrt(sigma[0, 0]), abs=1e-10)


@pytest.mark.parametrize(("side", "most"), [(60, 1.15), (200, 1)])
def test_ordering_fills_no_more_than_superlu(side, most):
    matrix = grid(side)
    order = symbolic.analyse(matrix, minimum_fill(matrix.indptr, matrix.indices), 1).order
    options = {"diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
    ours = sp.linalg.splu(matrix[order][:, order].tocsc(), permc_spec="NATURAL", **options)
    assert ours.L.nnz < most * sp.linalg.splu(matrix.tocsc(), permc_spec="MMD_AT_PLUS_A", **options).L.nnz


def test_ordering_gives_up_at_its_limit():
    assert minimum_fill(grid(60).indptr, grid(60).indices, most_flops=1e4) is None


@pytest.mark.parametrize("solver", ["dense", "sparse-exact"])
@pytest.mark.parametrize(("ridge", "verdict"), [(0, "singular"), (-0.3, "indefinite")])
def test_invalid_precisions_are_named(solver, ridge, verdict):
    with pytest.raises(InputError, match=verdict):
        choose(Precision(grid(12, ridge)), solver).variances()


def test_choice_follows_size_and_shape():
    assert choose(Precision(grid(10))).solver == "dense"
    assert choose(Precision(grid(50))).solver == "sparse-exact"
    assert choose(LowRank(np.ones(9), np.ones((9, 1)), np.eye(1))).solver == "low-rank"
    assert choose(LowRank(np.ones(2), np.ones((2, 3)), np.eye(3))).solver == "dense"
    with pytest.raises(InputError, match="does not fit"):
        choose(np.eye(2), "sparse-exact")


def test_low_rank_draws_have_its_covariance():
    rng = np.random.default_rng(0)
    root, basis = rng.normal(size=(4, 2)), rng.normal(size=(6, 4))
    draws = LowRank(np.zeros(6), basis, root @ root.T).shared_draws(200_000, rng)
    assert np.cov(draws.T) == pytest.approx(basis @ root @ root.T @ basis.T, rel=0.03, abs=0.05)


def test_rounding_does_not_change_the_draws_of_a_seed():
    rng = np.random.default_rng(0)
    root, basis = rng.normal(size=(12, 12)), rng.normal(size=(20, 12))
    cores = [root @ root.T * (1 + 1e-15 * np.diag(rng.normal(size=12))) for _ in range(8)]
    first, *others = (LowRank(np.zeros(20), basis, core).shared_draws(3, np.random.default_rng(1)) for core in cores)
    assert all(draws == pytest.approx(first, abs=1e-9) for draws in others)
