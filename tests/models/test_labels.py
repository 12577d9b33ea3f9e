"""Crowd labels against simulations, and the platforms' exports."""

import json

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd, risk
from scipy.stats import beta

from asknext import AsknextWarning, InputError, Labels, select
from asknext.covariance.blocks import class_belief

pytestmark = pytest.mark.filterwarnings("ignore:with no true label")


def test_class_belief_is_the_covariance_of_the_mixture():
    draws = np.random.default_rng(0).dirichlet([1, 1, 1], (5, 4)).swapaxes(1, 2)
    flat = draws.reshape(15, 4)
    second = flat @ flat.T / 4 * np.kron(1 - np.eye(5), np.ones((3, 3))) + np.diag(flat.mean(axis=1))
    sigma, ours = second - np.outer(flat.mean(axis=1), flat.mean(axis=1)), class_belief(draws).covariance
    assert risk(ours.multiply(np.eye(10)), [2, 3, 8, 9]) == pytest.approx(risk(sigma, [3, 4, 5, 12, 13, 14]))


def test_it_beats_the_majority_and_ranks_the_workers():
    table, truth = label_crowd(np.random.default_rng(0), 900)
    model, majority = Labels(table), table.groupby("item").answer.agg(lambda answers: answers.mode()[0])
    assert (model.predict().estimate == truth).mean() > (majority == truth).mean() + 0.03
    assert model.worker_stats().accuracy.to_numpy() == pytest.approx(
        1 / 3 + np.linspace(0.2, 0.95, 8) * 2 / 3, abs=0.07
    )
    plan = select(model, 60, audit=0)
    assert (model.predict().estimate != truth)[plan.items].mean() > 0.35
    assert (plan.to_frame().gain > plan.to_frame().own_gain).all()


@pytest.mark.parametrize("misleading", [0, 0.25])
def test_an_audit_measures_and_repairs_the_confidence(misleading):
    table, truth = label_crowd(np.random.default_rng(1), 900, each=6, misleading=misleading)
    plan = select(Labels(table), 160, audit=150).to_frame()
    assert plan.reason.value_counts().to_dict() == {"audit": 150, "chosen": 10}
    model = Labels(table).condition(plan.assign(value=truth[plan.item].to_numpy()))
    rest = model.predict().query("not known")
    real = (rest.estimate == truth[rest.index]).mean()
    found = model.estimate().iloc[0]
    assert found.low - 0.03 < (model.predict().estimate == truth).mean() < found.high + 0.03
    assert rest.probability.mean() == pytest.approx(real, abs=0.06)


@pytest.mark.parametrize("names", [(0, 1), ("true", "false"), ("zebra", "ant"), (0, 2)])
def test_spelling_changes_nothing(names):
    table = label_crowd(np.random.default_rng(2), classes=("x", "y"))[0]
    respelt = Labels(table.assign(answer=table.answer.map(dict(zip("xy", names, strict=True)))))
    assert select(respelt, 8).items == select(Labels(table), 8).items
    assert respelt.condition({0: str(names[0]).upper()}).predict().estimate[0] == names[0]


def crowd(*rows):
    return Labels(pd.DataFrame([row.split() for row in rows], columns=["task", "worker", "label"]))


def test_sparse_crowds_lean_to_their_answers_and_show_ties():
    assert crowd("a u x", "a v y").predict().probability["a"] == pytest.approx(0.5)
    assert crowd("a u x", "a v y").predict().equals(crowd("a v y", "a u x").predict())
    for model in crowd("a u x"), crowd("a u x", "a v x", "b u x"), crowd("a u x", "b v y"):
        assert model.predict().estimate["a"] == "x"
        assert 0.5 < model.predict().probability["a"] < 1
        assert np.isfinite(select(model, 1).error_after)


def test_a_known_class_that_no_worker_used():
    with pytest.warns(AsknextWarning, match="'z' is not a class of the input"):
        table = crowd("a u x", "b u y", "c u x").condition({"a": "z", "c": "z"}).predict()
    assert table.estimate["a"] == "z"
    assert (table.loc["b", ["p_x", "p_y", "p_z"]] > 0).all()
    with pytest.raises(InputError, match="noise"):
        crowd("a u x").condition({"a": "x"}, noise=1)


def test_repeats_share_one_vote():
    with pytest.warns(AsknextWarning, match="share one vote"):
        assert crowd("a u x", "a u x", "a u x", "a v y").predict().probability["a"] == pytest.approx(0.5)


def studio(kind, value):
    result = [{"type": kind, "from_name": "q", "value": value}]
    return json.dumps([{"id": 7, "annotations": [{"completed_by": 1, "result": result}, {"was_cancelled": True}]}])


TURK = (
    '"HITId","WorkerId","AssignmentStatus","Answer.fit.high","Answer.fit.low","Answer.note","Approve","Reject"\r\n'
    '"h1","w1","Approved","true","false","a"\r\n"h2","w1","Submitted","false","true","b"\r\n'
    '"h1","w2","Rejected","false","true","c"\r\n'
)
TOLOKA = "INPUT:a\tINPUT:b\tOUTPUT:result\tASSIGNMENT:worker_id\r\nl\tr\tYES\tw\r\n\t\t\t\r\nl\ts\tNO\tw\r\n"


@pytest.mark.parametrize(
    ("arguments", "content", "expected"),
    [
        ("a.csv --answer-column Answer.fit", TURK, {"h1": "high", "h2": "low"}),
        ("a.tsv", TOLOKA, {"l | r": "YES", "l | s": "NO"}),
        ("a.json", studio("choices", {"choices": ["Good"]}), {"7": "Good"}),
        ("a.csv --wide", "item,u,v,idle\na,x,,\nb,y,y,\n", {"a": "x", "b": "y"}),
    ],
)
def test_exports(run, arguments, content, expected):
    table = run(f"predict labels {arguments}", **{arguments.split()[0].replace(".", "_"): content}).table
    assert table.set_index("item").estimate.to_dict() == expected


def test_exports_that_need_a_word(run):
    two_questions = TURK.replace("Answer.note", "Answer.size")
    assert "'Answer.size', 'Answer.fit'" in run("predict labels a.csv", a_csv=two_questions).error
    assert "rectanglelabels" in run("predict labels a.json", a_json=studio("rectanglelabels", {"x": 1})).error


def test_an_audit_on_the_command_line(run):
    table, truth = label_crowd(np.random.default_rng(3))
    plan = run("select labels a.csv -k 12 --audit 8", a_csv=table).table
    filled = plan.assign(value=truth[plan.item.astype(int)].to_numpy())
    assert "from 8 sampled values" in run("estimate labels a.csv --known k.csv", k_csv=filled).err


@pytest.mark.filterwarnings("ignore:nobody answered")
def test_a_declared_code_equals_a_blank(run):
    wide = pd.DataFrame(np.random.default_rng(4).integers(-1, 2, (30, 3)), columns=list("uvw")).rename_axis("item")
    files = {"a_csv": wide.to_csv(), "b_csv": wide.astype(str).replace("-1", "").to_csv()}
    declared = run("predict labels a.csv --wide --missing -1", **files).table
    pd.testing.assert_frame_equal(declared, run("predict labels b.csv --wide").table)
    long = wide.reset_index().melt("item", var_name="worker", value_name="answer")
    assert Labels(long, missing=-1).predict().probability.tolist() == pytest.approx(declared.probability.tolist())


def test_gold_in_a_toloka_export_is_known_and_not_shown(run):
    rows = [
        "INPUT:url OUTPUT:pet GOLDEN:pet ASSIGNMENT:worker_id",
        "p cat dog u",
        "p cat dog v",
        "q dog  u",
        "r cat  v",
    ]
    export = "\n".join(rows).replace(" ", "\t")
    assert run("predict labels a.tsv", a_tsv=export).table.query("known").estimate.tolist() == ["dog"]
    run("select labels a.tsv -k 2 --sheet s.csv")
    assert list(pd.read_csv("s.csv"))[:3] == ["item", "INPUT:url", "value"]
    assert "a.tsv, line 2" in run("predict labels a.tsv --known k.csv", k_csv="item,value\np,cat\n").error


def test_ground_truth_is_known_and_a_task_with_no_answer_is_an_item(run):
    def vote(worker, *choices, **marks):
        result = [{"type": "choices", "from_name": "q", "value": {"choices": choices}}]
        return {"completed_by": worker, "result": result, **marks}

    annotations = [
        [vote(1, "a"), vote(9, "a", "b", ground_truth=True)],
        [vote(1, "b", "a")],
        [],
        [vote(1, was_cancelled=1)],
    ]
    export = json.dumps([{"id": number, "annotations": each} for number, each in enumerate(annotations)])
    done = run("predict labels a.json --known k.csv --worker-stats w.csv", a_json=export, k_csv="item,value\n1,B + a\n")
    assert (done.table.known.tolist(), done.table.estimate[:2].tolist()) == ([True, True, False, False], ["a+b"] * 2)
    assert ("nobody answered '2', '3'" in done.err, pd.read_csv("w.csv").worker.tolist()) == (True, [1])


def test_with_every_label_known_a_workers_interval_is_the_binomial_one():
    table, truth = label_crowd(np.random.default_rng(5), 400)
    stats = Labels(table).condition(truth).worker_stats()
    right = (table.answer == truth[table.item].to_numpy()).groupby(table.worker)
    exact = beta.ppf([[0.05], [0.95]], right.sum() + 0.5, right.size() - right.sum() + 0.5)
    assert stats[["accuracy_low", "accuracy_high"]].T.to_numpy() == pytest.approx(exact, abs=0.01)
    blind = Labels(table).worker_stats()
    assert right.mean().between(blind.accuracy_low, blind.accuracy_high).sum() >= 7  # Of eight 90% intervals.
    assert (blind.accuracy_high - blind.accuracy_low > stats.accuracy_high - stats.accuracy_low).all()
