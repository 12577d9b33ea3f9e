"""Bayesian networks, against pyAgrum's own inference."""

import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asknext import InputError, MarkovField, read_network, risk, select
from asknext.inference.discrete.outcomes import _thinned

with warnings.catch_warnings(action="ignore"):
    import pyagrum as gum


def network(seed, size=22):
    """Too many joint states to enumerate, with two to four states each and names that variables do not share."""
    rng, net = np.random.default_rng(seed), gum.BayesNet()
    for v in range(size):
        net.add(gum.LabelizedVariable(f"v{v}", "", [f"s{v % 3}{s}" for s in range(rng.integers(2, 5))]))
        for parent in rng.choice(v, min(v, 2), replace=False) if v else []:
            net.addArc(int(parent), v)
        shape = net.cpt(v).toarray().shape
        net.cpt(v)[:] = rng.dirichlet(np.full(shape[-1], 0.4), shape[:-1])
    return net


def expected_losses(net, picks, target, evidence):
    """The Brier risk and the chance of being wrong, over every result of the picks."""
    engine, total = gum.LazyPropagation(net), np.zeros(3)
    for results in product(*(net.variable(name).labels() for name in picks)):
        engine.setEvidence(evidence | dict(zip(picks, results, strict=True)))
        p = engine.posterior(target).toarray()
        total += engine.evidenceProbability() * np.array([1 - p @ p, 1 - p.max(), 1])
    return total[:2] / total[2]


@pytest.mark.parametrize("seed", range(2))
def test_each_test_is_the_best_next_one_and_its_forecast_is_exact(seed):
    net, evidence, targets = network(seed), {"v9": "s01", "v20": "s20"}, ["v1", "v4"]
    model = MarkovField.from_network(net, target=targets).condition(evidence)
    plan, picks = select(model, 3), []
    assert (plan.criterion, plan.forecast_type) == ("bayes-optimal", "exact")

    def losses(seen):
        return sum(expected_losses(net, seen, target, evidence) for target in targets)

    for row in plan.to_frame().itertuples():
        left = {name: losses([*picks, name]) for name in net.names() - {*picks, *evidence, *targets}}
        assert row.item == min(left, key=lambda name: left[name][0])
        assert [row.gain, row.error_after] == pytest.approx(
            [losses(picks)[0] - left[row.item][0], left[row.item][1] / 2]
        )
        picks.append(row.item)


def test_the_risk_itself_and_the_weights_of_targets():
    net, others = network(2, 9), ["v0", "v1", "v2", "v3", "v5", "v6", "v7"]
    model = MarkovField.from_network(net, target=["v4", "v8"])
    left = np.array([[expected_losses(net, [name], target, {})[0] for target in ("v4", "v8")] for name in others])
    assert [risk(model, [name], "bayes-optimal")[1] for name in others] == pytest.approx(left.sum(axis=1))
    weights = [[100, 1], [1, 100]]
    picks = [select(model, 1, items=pd.DataFrame({"weight": each}, ["v4", "v8"])).items[0] for each in weights]
    assert picks == [others[(left @ each).argmin()] for each in weights]
    assert picks[0] != picks[1]


def test_without_a_target_every_open_variable_counts():
    plan = select(MarkovField.from_network(net := network(3, 12)), 2)
    wrong = [expected_losses(net, plan.items, name, {})[1] for name in net.names() - set(plan.items)]
    assert (plan.forecast_type, plan.error_after) == ("exact", pytest.approx(np.mean(wrong)))


def test_too_many_outcomes_are_sampled_without_bias(monkeypatch):
    weights = np.random.default_rng(0).dirichlet(np.full(30, 0.3))
    samples = [_thinned(weights, 8, np.random.default_rng(seed)) for seed in range(3000)]
    assert np.mean([np.bincount(*sample, 30) for sample in samples], axis=0) == pytest.approx(weights, abs=0.003)
    assert {len(kept) for kept, _ in samples} == {8}
    model = MarkovField.from_network(network(4), target="v2")
    exact = select(model, 6)
    monkeypatch.setattr("asknext.inference.discrete.outcomes._MOST_OUTCOMES", 256)
    sampled = select(model, 6, items=pd.DataFrame({"required": True}, exact.items))
    assert (exact.forecast_type, sampled.forecast_type) == ("exact", "estimate")
    assert sampled.error_after == pytest.approx(exact.error_after, abs=0.005)


@pytest.mark.parametrize("form", ["bif", "bifxml", "net", "xdsl", "dsl"])
def test_every_format_gives_the_librarys_posteriors(run, form):
    gum.saveBN(net := network(5, 9), f"model.{form}")
    name = Path(f"model.{form}").rename(f"m.{form.replace('bifxml', 'xml')}")
    table = run(f"predict markov {name} --known k.csv", k_csv="item,value\nv7,S11\n").table.set_index("item")
    for variable in net.names():
        expected = gum.getPosterior(net, target=variable, evs={"v7": "s11"}).toarray()
        found = table.loc[variable].filter(like="p_").dropna()[[f"p_{s}" for s in net.variable(variable).labels()]]
        assert found.tolist() == pytest.approx(expected, abs=1e-5)


BIF = """network n { }
variable Größe { type discrete [ 2 ] { <5, 5-12/é }; } // this variable is (a remark)
variable test { type discrete [ 2 ] { None, TRUE }; property "position = (1, 2)"; }
probability ( Größe ) { table 0.3, 0.7; }
probability ( test | Größe ) { (<5) 0.9, 0.1; (5-12/é) 0.2, 0.8; }
"""
HUGIN = """net { }
node Size { states = ("<5" "5-12/é"); } node test { states = ("None" "TRUE"); }
potential (Size) { data = (0.3 0.7); } potential (test | Size) { data = ((0.9 0.1) (0.2 0.8)); }
"""
GENIE = """<smile version="1.0" id="n"><nodes>
<cpt id="a"><state id="on"/><state id="off"/><probabilities>0.3 0.7</probabilities></cpt>
<deterministic id="b"><state id="no"/><state id="yes"/><parents>a</parents><resultingstates>yes no</resultingstates>
</deterministic></nodes></smile>"""


@pytest.mark.parametrize(("form", "text"), [("bif", BIF), ("net", HUGIN)])
def test_names_come_back_as_they_were_typed(run, form, text):
    table = run(f"predict markov n.{form} --known k.csv", k_csv="item,value\ntest,None\n", **{f"n_{form}": text}).table
    assert table.loc[0, ["estimate", "p_5-12/é"]].tolist() == ["<5", pytest.approx(0.14 / 0.41)]
    wrong = run(f"predict markov n.{form} --known k.csv", k_csv="item,value\ntest,<5\n").error
    assert "line 2: '<5' in column 'value' is not a state of 'test', which has 'None', 'TRUE'" in wrong


def test_files_that_the_library_would_half_read(run):
    assert run("predict markov n.xdsl", n_xdsl=GENIE).table.p_yes[1] == pytest.approx(0.3)
    assert "noisymax" in run("predict markov n.xdsl", n_xdsl=GENIE.replace("deterministic", "noisymax")).error
    assert "'x'" in run("predict markov n.xdsl", n_xdsl=GENIE.replace("0.7", "x")).error
    assert (
        "'Größe=5-12/é' add up to 0" in run("predict markov n.bif", n_bif=BIF.replace("(5-12/é) 0.2, 0.8;", "")).error
    )
    assert "line 4" in run("predict markov n.bif", n_bif=BIF.replace("table", "tabel")).error
    with pytest.raises(InputError, match="must end in"):
        read_network("n.pkl")


def test_a_budget_buys_the_cheap_test_and_never_the_target(run):
    gum.saveBN(network(6, 10), "n.bif")
    best, second = select(MarkovField.from_network(read_network("n.bif"), target="v0"), 2).items
    costs = f"item,cost\n{best},50\n{second},2\n"
    command = f"select markov n.bif --target v0 --measure {best} --measure {second} --measure v0 --items c.csv"
    assert run(f"{command} --budget 10", c_csv=costs).table.item.tolist() == [second]
    assert "costs do not sway" in run(f"{command} -k 1").err
    assert "gives no cost for" in run("select markov n.bif --target v0 --items c.csv --budget 1").err
