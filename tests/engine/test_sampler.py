"""An audit that is spread through the ranks."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from oracles import label_crowd
from scipy import stats

from asknext import Labels, select
from asknext.engine.greedy import FixedScores, Limits
from asknext.engine.sampler import SpreadAudit
from asknext.problem.design import Design
from asknext.problem.known import Known

pytestmark = pytest.mark.filterwarnings("ignore:with no true label")


def drawn(size, limits, seed, **terms):
    """The criterion wants the items in order."""
    design = Design.of(pd.RangeIndex(size), Known(), pd.DataFrame(terms))
    audit = SpreadAudit(design, Known(), seed)
    return audit, list(audit.order(FixedScores(-np.arange(len(design.lots.sizes))), limits))


def test_every_prefix_holds_a_simple_random_sample_of_what_its_chosen_picks_leave():
    samples = Counter()
    for seed in range(1500):
        audit, lots = drawn(8, Limits(7), seed)
        picks = audit.picks(lots[:5])
        assert (sorted(picks.item[~picks.sampled]), set(picks.chance[picks.sampled])) == ([0, 1, 2], {2 / 5})
        assert lots[:5] == drawn(8, Limits(5), seed)[1]
        samples[tuple(sorted(picks.item[picks.sampled]))] += 1
    assert set(samples) == set(combinations(range(3, 8), 2))
    assert stats.chisquare(list(samples.values())).pvalue > 0.01


@pytest.mark.parametrize(("k", "audited"), [(1, 0), (2, 1), (20, 10), (100, 25), (1000, 80)])
def test_the_audit_grows_as_the_root_of_the_plan(k, audited):
    audit, lots = drawn(5000, Limits(k), 0)
    assert (len(set(lots)), audit.picks(lots).sampled.sum()) == (k, audited)


@pytest.mark.parametrize("seed", range(30))
def test_every_term_is_kept_and_the_budget_is_used(seed):
    rng = np.random.default_rng(seed)
    cost, group = rng.integers(1, 6, 14), [*"aabb", *[None] * 10]
    terms = {"cost": cost, "group": group, "required": np.isin(range(14), [9, 10]), "allowed": np.arange(14) != 5}
    audit, lots = drawn(14, Limits(budget=(budget := rng.integers(12, 50))), seed, **terms)
    picks = audit.picks(lots)
    items, left = picks.item.tolist(), budget - cost[picks.item].sum()
    assert (items[:2], picks.reason[:2].tolist(), len(set(items))) == ([9, 10], ["required"] * 2, len(items))
    assert (5 in items, 0 in items, 2 in items) == (False, 1 in items, 3 in items)
    assert 0 <= left < min((cost[item] for item in range(6, 14) if item not in items), default=np.inf)


def test_labels_draw_by_default_and_later_rounds_draw_less():
    table, truth = label_crowd(np.random.default_rng(0), 300)
    model = Labels(table)
    first = select(model, 30).to_frame()
    assert first.reason[:4].tolist() == ["chosen", "audit"] * 2
    assert set(first.query("reason == 'chosen'").item) == set(select(model, 16, audit=0).items)
    second = select(model.condition(first.assign(value=truth[first.item].to_numpy())), 30).to_frame()
    assert [(plan.reason == "audit").sum() for plan in (first, second)] == [14, 6]
    enough = (first.error_after <= (target := first.error_after[20] * 1.0001)).argmax() + 1
    assert select(model, target_error=target).items == first.item[:enough].tolist()
    assert set(select(model, 4, exchange=True).to_frame().reason) == {"chosen"}
