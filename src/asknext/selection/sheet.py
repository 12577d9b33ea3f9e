"""What an expert is shown: the user's own columns, but for any that would suggest an answer."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from asknext.contracts.models import Model
from asknext.data.classes import class_key
from asknext.data.columns import HIDDEN, Role, holds_images, roles_of
from asknext.data.items import Items, shown_columns
from asknext.problem.answer_columns import LUCK, SAMPLE, agreement, answer_columns, is_blank, keys_of_cells
from asknext.problem.picks import PROVENANCE, Picks
from asknext.support.arrays import Ints, spread_over


def sheet_of(
    table: pd.DataFrame, positions: Ints, items: Items, model: Model, show: Iterable[Hashable] | None = None
) -> pd.DataFrame:
    """`table` has the items at those `positions`, and their provenance."""
    show = harmless_columns(items, model) if show is None else show
    details = shown_columns(items.details(positions), show, ["item", "value", *PROVENANCE])
    return pd.concat([table[["item"]], details.assign(value=None), table.filter(PROVENANCE)], axis=1)


def random_order(picks: Picks) -> Ints:
    """A group's rows stay together. Drawn ones come last, in the order of their draw, which is random already."""
    lots = pd.factorize(picks.lot)[0]
    places = np.random.default_rng(picks.item).random(len(picks))[lots]
    return np.argsort(np.where(picks.sampled, 1, places), kind="stable")


def harmless_columns(items: Items, model: Model) -> list[Hashable]:
    """A prediction or a label is known by its role, by holding the classes' names, or by agreeing with the values."""
    if items.columns is None:
        return []
    head = items.columns.iloc[: 4 * SAMPLE]
    # Many a plain feature is 0 and 1, or yes and no.
    names = {key for key in map(class_key, model.outcome.classes) if isinstance(key, str)} - {"yes", "no", "y", "n"}
    roles = roles_of(head)
    kept = [name for name, role in roles.items() if role not in HIDDEN and name not in items.hidden]
    kept = [name for name in kept if not _holds(head[name], names)]
    if not len(model.known):
        return [name for name in kept if roles[name] is Role.TEXT or not _may_hold_answers(head[name])]
    values = model.outcome.spelt(model.known.value).set_axis(model.known.index)
    some, hidden = values.iloc[spread_over(len(values), SAMPLE)], answer_columns(items.columns, kept, values)
    truth, rows = keys_of_cells(some), items.columns.reindex(some.index, columns=kept)
    guessed = pd.Series(truth).value_counts(normalize=True).max()
    for name, cells, given in zip(kept, rows.to_numpy(object).T, rows.notna().to_numpy().T, strict=True):
        same = np.count_nonzero(agreement(keys_of_cells(cells[given]), truth[given]))
        hidden += [name] * bool(same > 0.75 * given.sum() and bdtrc(same - 1, given.sum(), guessed) < LUCK)
    return [name for name in kept if name not in hidden]


def _may_hold_answers(cells: pd.Series) -> bool:
    """With no value known to test it by, any column that is mostly blank may."""
    shares = (cells.astype(str) if cells.dtype == object else cells).value_counts(normalize=True, dropna=False)
    return len(shares) > 1 and shares.iloc[0] > 0.5 and is_blank(class_key(shares.index[0])) and not holds_images(cells)


def _holds(cells: pd.Series, names: set[str]) -> bool:
    if not names or cells.dtype.kind != "O" or len(levels := cells.dropna().astype(str).unique()) > 4 * len(names):
        return False
    keys = set(map(class_key, levels))
    return len(keys & names) > max(1, len(keys) / 2)
