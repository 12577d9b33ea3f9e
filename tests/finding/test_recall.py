"""The limit on what is left, against enumeration and SciPy's hypergeometric law."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

import asknext
from asknext import AsknextWarning
from asknext.criteria.goals.proof import cheapest
from asknext.inference.survey.recall import Audits, Urn
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.picks import Picks, Reason

SIZE = 300
POINTS = np.random.default_rng(0).normal(size=(SIZE, 2))
MODEL = asknext.Features(POINTS, classes=["hit", "miss"])
TRUTH = pd.Series(np.where(np.arange(SIZE) < 20, "hit", "miss"))


def drawn_singly(count, size):
    """The first items in turn, as a loop records them."""
    return Picks.of(range(count), Reason.AUDIT, 1 / (size - np.arange(count)), 1 + np.arange(count))


def evidence(count, hit):
    seen = np.arange(len(hit)) < count
    return Audits.of(drawn_singly(count, len(hit)), seen, hit & seen, seen & False, seen | True)


def audited(model, count, seed=0, **options):
    plan = asknext.select(model, count, find="hit", audit=count, rng=seed, **options)
    return plan.sheet().assign(value=TRUTH[plan.items].array)


def most_left(model, items=None):
    return model.estimate(find="hit", items=items).high[1]


def test_the_urn_is_hypergeometric():
    urn = Urn(pool=50, outside=4, drawn=20, misses=17)
    totals = np.arange(4, 54)
    assert [urn.chance_of_so_few(total) for total in totals] == pytest.approx(hypergeom.cdf(3, 50, totals - 4, 20))


@pytest.mark.parametrize(("hits", "level"), [(1, 0.5), (2, 0.6)])
def test_over_all_orders_the_real_number_is_seldom_ever_ruled_out(hits, level):
    size, fooled = 16, []
    for places in combinations(range(size), hits):
        hit = np.isin(np.arange(size), places)
        # The bets' wealth peaks just before a hit.
        fooled.append(any(evidence(count, hit).most(level) < hits for count in places if count))
    # Single draws give the exact test nothing, so the bets' half of the risk is all there is.
    assert 0.2 * (1 - level) / 2 < np.mean(fooled) <= (1 - level) / 2


def test_the_bets_match_a_plain_loop():
    size, total, hit = 200, 12, np.isin(np.arange(200), [3, 70, 150, 199])
    hopes, wealth, left = (np.arange(16) / 16) ** 2, np.ones(16), total
    for at in range(120):
        chance = left / (size - at)
        wealth *= hopes if hit[at] else (1 - hopes * chance) / (1 - chance)
        left -= hit[at]
    audits = evidence(120, hit)
    level = 1 - 2 / wealth.mean()
    assert audits.rules_out(total, level - 1e-6)
    assert not audits.rules_out(total, level + 1e-6)


def test_one_audit_gives_the_exact_limit_however_it_is_sorted():
    model = MODEL.condition(TRUTH[5:50])
    sheet = audited(model, 100)
    struck, inside = (sheet.value == "hit").sum(), np.arange(SIZE)
    expected = inside[hypergeom.cdf(struck, SIZE - 45, inside, 100) > 0.05].max() - struck
    for rows in sheet, sheet.sort_values("value"):
        table = model.condition(rows).estimate(find="hit")
        assert table.high[1] == expected
        assert table.low[0] == pytest.approx((15 + struck) / (15 + struck + expected))
    assert table.estimate[1] == pytest.approx(struck * 155 / 100, rel=0.3)


def test_a_gap_counts_as_a_hit_and_so_does_an_item_out_of_reach():
    model = MODEL.condition(TRUTH[:40])
    whole = most_left(model.condition(sheet := audited(model, 120)))
    as_hit = model.condition(sheet.assign(value=sheet.value.mask(sheet.index == 7, "hit")))
    for rows in sheet.drop(index=7), sheet.assign(value=sheet.value.mask(sheet.index == 7)):
        with pytest.warns(AsknextWarning, match="lack a clear answer for 1 row"):
            assert most_left(model.condition(rows)) == most_left(as_hit) + 1 > whole
    barred = audited(model, 120, items=(terms := pd.DataFrame({"allowed": False}, range(250, SIZE))))
    with pytest.warns(AsknextWarning, match="could not reach 50 items"):
        assert 50 < most_left(model.condition(barred), terms) <= 50 + whole


def test_stopping_part_way_is_a_smaller_audit():
    model = MODEL.condition(TRUTH[:40])
    whole = most_left(model.condition(sheet := audited(model, 120)))
    assert whole < most_left(model.condition(sheet.assign(value=sheet.value.where(sheet.index < 80)))) < 20


def test_two_plans_that_share_their_draws_count_once():
    model = MODEL.condition(TRUTH[:40])
    both = pd.concat([audited(model, 100), longer := audited(model, 101)])
    assert most_left(model.condition(both)) == most_left(model.condition(longer))


def test_with_no_audit_only_what_is_certain_is_claimed():
    table = MODEL.condition(TRUTH[10:100]).estimate(find="hit")
    assert (table.low[0], table.high[1], np.isnan(table.estimate[0])) == (10 / 220, 210, True)
    assert MODEL.condition(TRUTH).estimate(find="hit").iloc[0][["estimate", "low"]].tolist() == [1, 1]


def test_the_cheapest_course_reads_the_likely_ones_and_audits_the_rest():
    design, audits = Design.of(pd.RangeIndex(2000), Known()), Audits(100, 2000, np.empty(0), np.empty(0))
    # Six more hits would spoil a recall of 95%.
    enough = next(n for n in range(2000) if hypergeom.pmf(0, 2000, 6, n) <= 0.05)
    assert cheapest(audits, np.zeros(2000), design, 0.95, whole=True) == (0, enough)
    assert cheapest(audits, np.zeros(2000), design, 0.95, whole=False).audit > enough
    reading, audit = cheapest(audits, 1.0 * (np.arange(2000) >= 1900), design, 0.95, whole=True)
    assert 85 <= reading <= 160
    assert audit < enough


@pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
@pytest.mark.parametrize("beyond", ["appended", "forbidden"])
def test_only_their_own_answers_clear_the_items_that_a_draw_could_not_reach(beyond):
    terms = pd.DataFrame({"allowed": False}, range(250, SIZE)) if beyond == "forbidden" else None
    first = MODEL if terms is not None else asknext.Features(POINTS[:250], classes=["hit", "miss"])
    sheet = audited(first.condition(TRUTH[:40]), 100, items=terms)
    model, inside = MODEL.condition(TRUTH[:40]).condition(sheet), TRUTH[40:250].drop(sheet["item"])
    later = asknext.select(MODEL.condition(TRUTH[:40]), 50, items=pd.DataFrame({"required": True}, inside.index[:50]))
    for values in inside[:50], later.sheet().assign(value="miss"):
        assert min(model.condition(values).estimate(find="hit", items=each).high[1] for each in (terms, None)) > 50
    assert model.condition(TRUTH[250:]).estimate(find="hit", items=terms).high[1] < 6


@pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
@pytest.mark.parametrize("typed", ["cannot tell", "h", "hti", "1", None])
def test_a_drawn_answer_that_may_be_a_hit_is_no_miss(typed):
    model = asknext.Features(POINTS).condition(TRUTH[15:50])
    sheet = audited(model, 150)
    clear = model.condition(sheet).estimate(find="hit").low[0]
    sheet = sheet.assign(value=sheet.value.mask(sheet.value == "hit", typed))
    # Sorting takes blanks to the end, and only stamps could show that they were not there before.
    rows = sheet if typed else sheet.drop(columns="asknext_stamp").sort_values("value")
    assert model.condition(rows).estimate(find="hit").low[0] < clear / 2
