"""Node labels against dense Gaussian processes, and graph files."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from oracles import communities, conditioned, risk

from asknext import Graph, InputError, select
from asknext.contracts.covariances import Belief
from asknext.contracts.models import Proposal
from asknext.covariance.dense import Dense
from asknext.engine.forecast import replayed_losses
from asknext.io.graphs import read_graph
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.picks import Picks

pytestmark = pytest.mark.filterwarnings("ignore:until ")
EDGES, TRUTH = communities(np.random.default_rng(0))
ADJACENCY = nx.to_numpy_array(nx.from_pandas_edgelist(EDGES), range(60))


def dense_kernel(shift=0.05, deflation=0.0):
    root = ADJACENCY.sum(axis=1) ** -0.5
    values, modes = np.linalg.eigh((1 + shift) * np.eye(60) - ADJACENCY * np.outer(root, root))
    kernel = modes * np.r_[1 - deflation, np.ones(59)] / values**2 @ modes.T
    return kernel / np.sqrt(np.outer(kernel.diagonal(), kernel.diagonal()))


CONTRASTS = dense_kernel(deflation=0.98)


def test_sigma_optimal_picks_and_their_gains():
    sigma, picks = np.linalg.inv(np.diag(ADJACENCY.sum(axis=1) + 0.01) - ADJACENCY), []
    for _ in range(20):
        picks.append(min(set(range(60)) - set(picks), key=lambda i: conditioned(sigma, [*picks, i]).sum()))
    plan = select(Graph(EDGES), 20, criterion="sigma-optimal")
    assert plan.items == picks
    assert set(TRUTH[picks[:3]]) == set("abc")
    # A coin's Brier risk is ½, and its label has a noise of 2 beside log odds whose variance is 3.
    assert plan.to_frame().gain.sum() == pytest.approx((60 - risk(CONTRASTS, picks, noise=2 / 3)) / 2, rel=1e-5)


def test_the_polynomial_kernel_equals_the_dense_one(monkeypatch):
    expected = Graph(EDGES).condition(TRUTH[:5]).covariance().covariance.multiply(np.eye(60))
    monkeypatch.setattr("asknext.inference.gaussian_process.links.SMALL", 10)
    assert Graph(EDGES).covariance().covariance.multiply(np.eye(60)) == pytest.approx(1.5 * CONTRASTS, abs=1e-4)
    covariance = (model := Graph(EDGES).condition(TRUTH[:5])).covariance().covariance
    assert covariance.solver == "randomized"
    assert covariance.multiply(np.eye(60)) == pytest.approx(expected, abs=1e-4)
    assert covariance.variances() == pytest.approx(expected.diagonal(), abs=1e-4)
    assert np.corrcoef(model.territories().rows(np.arange(60)).ravel(), dense_kernel(0.01, 1).ravel())[0, 1] > 0.98
    assert covariance.multiply(np.ones(60)) == pytest.approx(expected.sum(axis=1), abs=1e-3)
    best = min(range(5, 60), key=lambda i: risk(expected, [i], noise=1))
    assert select(model, 1, criterion="best-linear").items == [best]


@pytest.mark.parametrize("numeric", [False, True])
def test_many_known_nodes_join_the_precision(monkeypatch, numeric):
    values = (TRUTH.map(ord) + np.random.default_rng(0).normal(0, 0.4, 60) if numeric else TRUTH)[::2]
    dense = Graph(EDGES, numeric=numeric).condition(values)
    sigma, expected = dense._fit.process.leader.posterior.covariance.multiply(np.eye(60)), dense.predict()
    best = select(dense, 3, criterion="best-linear")
    monkeypatch.setattr("asknext.inference.gaussian_process.links.SMALL", 10)
    monkeypatch.setattr("asknext.covariance.randomized.kernel.MANY", 10)
    model = Graph(EDGES, numeric=numeric).condition(values)
    covariance, found = model._fit.process.leader.posterior.covariance, model.predict()
    assert type(covariance).__name__ == "GramInverse"
    assert covariance.multiply(np.eye(60)) == pytest.approx(sigma, abs=1e-4)
    assert covariance.variances() == pytest.approx(sigma.diagonal(), rel=0.3)
    assert covariance.variances().sum() == pytest.approx(sigma.trace(), rel=0.05)
    pd.testing.assert_frame_equal(found, expected, atol=0.06)
    # For classes the picks are weighted by the variances, which are now estimates.
    assert select(model, count := 3 if numeric else 1, criterion="best-linear").items == best.items[:count]
    again = covariance.condition(np.array([1, 3]), np.full(2, 0.05)).covariance
    assert again.multiply(np.eye(60)) == pytest.approx(conditioned(sigma, [1, 3], 0.05), abs=1e-4)
    assert again.variances()[[1, 3]] == pytest.approx(conditioned(sigma, [1, 3], 0.05).diagonal()[[1, 3]], rel=0.3)


@pytest.mark.parametrize("unit", [1e-50, 1e50])
def test_the_polynomial_kernel_takes_any_unit(unit):
    model, values = Graph(EDGES, numeric=True, solver="randomized"), TRUTH[:20].map(ord) * 1.0
    plain, scaled = (model.condition(values * each).predict().estimate / each for each in (1, unit))
    assert scaled.to_numpy() == pytest.approx(plain.to_numpy())


def test_probed_variances_scale_the_kernel_to_about_one():
    kernel = Graph(EDGES, solver="randomized").covariance().covariance.multiply(np.eye(60)) / 1.5
    sd = np.sqrt(kernel.diagonal())
    assert kernel / np.outer(sd, sd) == pytest.approx(CONTRASTS, abs=1e-4)
    assert sd == pytest.approx(np.ones(60), abs=0.15)


def test_classes_are_predicted_with_fitting_confidence():
    edges, truth = communities(np.random.default_rng(1), 600, 3, 0.03, 0.005)
    model = Graph(edges)
    model = model.condition(truth[select(model, 60).items])
    rest = model.predict().query("not known")
    real = (rest.estimate == truth[rest.index]).mean()
    assert real > 0.75
    assert rest.probability.mean() == pytest.approx(real, abs=0.1)
    assert select(model, 1).error_before == pytest.approx(1 - rest.probability.mean())


def test_numbers_have_honest_intervals():
    rng = np.random.default_rng(2)
    truth = pd.Series(100 + 7 * rng.multivariate_normal(np.zeros(60), dense_kernel() + 0.1 * np.eye(60)))
    rest = Graph(EDGES, numeric=True).condition(truth[:20]).predict()[20:]
    assert 0.75 < truth[20:].between(rest.low, rest.high).mean() < 1
    ideal = 100 + dense_kernel()[20:, :20] @ np.linalg.solve(
        dense_kernel()[:20, :20] + 0.1 * np.eye(20), truth[:20] - 100
    )
    assert np.linalg.norm(rest.estimate - truth[20:]) < 1.1 * np.linalg.norm(ideal - truth[20:])


def test_unlinked_nodes_get_the_prior():
    edges = pd.DataFrame({"source": list("abcx"), "target": [*"bcd", None]})
    table = Graph(edges).condition({"a": "red", "b": "red", "d": "blue"}).predict()
    assert table.loc["x", "p_red"] / table.loc["x", "p_blue"] == pytest.approx(3 / 2)
    with pytest.raises(InputError, match="known"):
        Graph(edges).predict()


def test_picks_spread_along_a_path():
    picks = select(Graph(nx.path_graph(100)).condition({0: "a", 99: "b"}), 5).items
    assert np.diff([0, *sorted(picks), 99]).min() >= 8


def test_every_form_of_graph_gives_the_same_picks():
    forms = [sp.csr_array(ADJACENCY), np.triu(ADJACENCY), nx.from_pandas_edgelist(EDGES), EDGES[::-1]]
    assert [select(Graph(form), 5).items for form in forms] == [select(Graph(EDGES), 5).items] * 4


GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="weight" attr.type="double"/>
<graph edgedefault="directed"><node id="01"/><node id="2"/><node id="3"/><edge source="01" target="2"/>
<edge source="2" target="3"><data key="w">1</data></edge><edge source="3" target="2"/></graph></graphml>"""
GML = (
    'graph [ node [ id 1 label "01" ] node [ id 2 label "2" ] node [ id 3 label "3" ]'
    + " edge [ source 1 target 2 ]" * 2
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("e.txt", "# Nodes: 3, Edges: 5\r\n# From\tTo\r\n01\t2\r\n2\t01\r\n2\t3\r\n3\t3\r\n"),
        ("e.txt", "% comment\n01 2 1.0\n2   3 1\n"),
        ("e.csv", "Target;Weight;Source\n01;1,0;2\n2;1;3\n"),
        ("e.csv", "paper,cites\n01,2\n2,3\n"),
        ("e.graphml", GRAPHML),
        ("e.gml", GML + " edge [ source 2 target 3 ] ]"),
    ],
)
def test_graph_files_give_the_simple_graph(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    nodes, adjacency, _ = read_graph(tmp_path / name)[0]
    order = nodes.get_indexer(["01", "2", "3"])
    assert (len(nodes), adjacency.toarray()[np.ix_(order, order)].tolist()) == (3, [[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def test_bad_graph_files(run):
    assert "line 3" in run("select graph e.csv -k 1", e_csv="source,target,weight\na,b,1\nb,c,-1\n").error
    assert (
        "EntitiesForbidden"
        in run("select graph e.graphml -k 1", e_graphml='<!DOCTYPE g [<!ENTITY a "b">]>' + GRAPHML).error
    )


@pytest.mark.parametrize("options", ["e.csv", "e.csv --model potts"])
def test_the_command_line(run, options):
    files = {"e_csv": EDGES, "k_csv": TRUTH[:12].rename("value").reset_index()}
    assert (run(f"predict graph {options} --known k.csv", **files).table.estimate == TRUTH).mean() > 0.9


def test_the_numeric_forecast_is_the_root_of_the_mean_variance():
    model = Graph(EDGES, numeric=True).condition(pd.Series(np.random.default_rng(5).normal(0, 40, 20)))
    plan = select(model, 3)
    assert plan.error_before == pytest.approx(np.sqrt((model.predict().sd[20:] ** 2).mean()), rel=0.03)
    assert 0.9 * plan.error_before < plan.error_after < plan.error_before


def test_a_replay_counts_weights_and_both_noises():
    weight, noise = np.linspace(1, 2, 60), np.linspace(0, 1, 60)
    design = Design.of(pd.RangeIndex(60), Known(), pd.DataFrame({"weight": weight, "noise": noise}))
    found = replayed_losses(
        Belief.over_items(Dense(dense_kernel()), 0.2), Proposal(Picks.of([50, 20]), design), np.sqrt
    )
    before, after = (conditioned(dense_kernel(), seen, noise**2 + 0.2).diagonal() for seen in ([50], [50, 20]))
    falls, rest = weight * (before - after), np.delete(range(60), [20, 50])
    expected = falls.sum(), falls[20], np.average(np.sqrt(after[rest]), weights=weight[rest])
    assert (found.gain[1], found.own_gain[1], found.error[2]) == pytest.approx(expected, rel=1e-5)


def test_an_audit_cannot_guess_a_class_from_the_label_that_it_hides():
    model = Graph(ADJACENCY)
    sheet = select(model, 15, audit=10).sheet().assign(value=[f"class {n}" for n in range(15)])
    assert model.condition(sheet).estimate().estimate[0] == pytest.approx(15 / 60, abs=0.03)
