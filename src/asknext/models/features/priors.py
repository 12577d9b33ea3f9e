"""Which columns a table's model rests on: under a Gaussian process, or under a formula."""

import re
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from asknext.contracts.capabilities import Scene
from asknext.data.columns import Role
from asknext.data.features import FeatureTable
from asknext.data.identifiers import named_as_identifier, warn_of_identifiers
from asknext.data.naming import ITEM_NAMES, plain
from asknext.models.features.designs import LinearFit, LogisticFit, Terms
from asknext.models.features.encoding import encoded
from asknext.models.features.formula import model_matrix, names_in
from asknext.models.features.given import GivenFit, GivenLabels
from asknext.models.features.space import RowSpace
from asknext.models.features.texts import EncoderName, is_prose
from asknext.models.process.classes import ClassProcess
from asknext.models.process.numbers import NumberProcess
from asknext.support.arrays import Ints
from asknext.support.errors import InputError, listing

Fit = ClassProcess | NumberProcess | GivenFit | LinearFit | LogisticFit


class RowPrior(NamedTuple):
    rows: RowSpace | Terms
    fit: Callable[..., Fit]
    used: list[str]
    needed: list[Hashable]
    """The table's own columns behind those."""
    left_out: dict[Hashable, str]
    exchange: bool = False
    has_labels: bool = False


def process_prior(
    rows: FeatureTable,
    columns: Any,
    coordinates: Any,
    encoder: EncoderName,
    phrases: list[str],
    numeric: bool,
    seed: int,
) -> RowPrior:
    left_out = rows.unused(columns)
    if columns is None:
        rows = _with_written_names(rows, alone=len(left_out) == len(rows.columns))
    offered = rows.only(name for name in rows.columns if name not in left_out)
    places, axes = (offered if coordinates is None else rows).places(coordinates) or (None, [])
    kept = offered.only(name for name in rows.columns if name not in axes)
    if columns is None:
        warn_of_identifiers(kept.plain, "name the columns to use")
    features = encoded(kept, encoder, len(axes), columns is not None, seed)
    left_out = {name: why for name, why in (left_out | features.left_out).items() if name not in axes}
    if not features.names and not places:
        raise InputError(f"none of the columns {listing(rows.columns)} can be a feature")
    used = [*map(str, axes), *dict.fromkeys(features.names)]
    needed = [*axes, *(name for source in features.sources for name in source.columns)]
    single = kept.only(each.columns[0] for each in features.sources)._replace(embeddings={})
    space = RowSpace(features, single, places, phrases, seed)
    return RowPrior(space, NumberProcess if numeric else ClassProcess, used, needed, left_out)


def with_given(prior: RowPrior, names: list[Hashable], codes: Ints) -> RowPrior:
    assert isinstance(prior.rows, RowSpace)
    left_out = prior.left_out | dict.fromkeys(names, Role.GIVEN.value)
    return prior._replace(fit=GivenLabels(prior.rows, codes).fit, left_out=left_out, has_labels=True)


def _with_written_names(rows: FeatureTable, alone: bool) -> FeatureTable:
    """A first column of short texts that all differ names the rows. It is a text too, if it is prose or `alone`."""
    key = rows.naming.key if rows.naming else None
    if rows.naming is None or key not in rows.naming.columns or key in rows.plain or named_as_identifier(key):
        return rows
    if plain(key) in ITEM_NAMES or not (alone or is_prose(rows.naming.columns[key])):
        return rows
    return rows._replace(plain=rows.plain.assign(**{str(key): rows.naming.columns[key].array}))


def formula_prior(rows: FeatureTable, formula: str, numeric: bool) -> RowPrior:
    unused = {}
    if names_in(formula) is None:
        roles = rows.unused(None).items()
        unused = {name: why for name, why in roles if not re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", formula)}
        unused |= {name: "constant" for name, cells in rows.plain.items() if cells.astype(str).nunique() < 2}
    matrix, used = model_matrix(offered := rows.plain.drop(columns=list(unused)), formula)
    factors = rows.plain.rename(columns=str)[used].select_dtypes("number")
    scene = (
        Scene(factors.iloc[:, :2].to_numpy(float), labels=tuple(factors)[:2], aspect="auto")
        if factors.shape[1] > 1
        else None
    )
    left_out = {name: "not in the formula" for name in rows.columns if str(name) not in used}
    terms, needed = Terms.of(matrix, scene, formula, offered), [name for name in offered if str(name) in used]
    return RowPrior(terms, LinearFit if numeric else LogisticFit, used, needed, left_out | unused, exchange=True)
