"""Tables for a terminal: columns named in words, with their units."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from asknext.problem.outcomes import Words


def of_plan(table: pd.DataFrame, words: Words) -> pd.DataFrame:
    errors = {
        "error_after": f"{words.short}\nby then" if words.score else f"{words.short} left\n({words.unit})",
        "error_low": "lower\nbound" if words.bounds else "90% range:\nfrom",
        "error_high": "upper\nbound" if words.bounds else "to",
    }
    gains = {
        "gain": words.risk if words.score else f"fall in total\n{words.risk}",
        "own_gain": "of that, on\nthis item",
    }
    return _headed(table, {"rank": "pick", "reason": "why", "spent": "spent\nso far"} | gains, errors, words.form)


def of_predictions(table: pd.DataFrame) -> pd.DataFrame:
    from asknext.support.display import formatted, verbatim

    # The user's own columns lie between the item and its estimate.
    own = table.loc[:, :"estimate"].iloc[:, :-1].select_dtypes("floating")
    table = table.copy()
    for name, cells in own.items():
        table[name] = verbatim(cells)
    names = {"sd": "typical\nmiss (sd)", "low": "90% interval:\nfrom", "high": "to", "source": "given by"}
    if "sd" in table and table.sd.max() > 1000 * table.sd[table.sd > 0].min():
        # A rate beside a cost would be shown as 0, so each row has decimals of its own.
        figures = ["estimate", "sd", "low", "high"]
        table = table.assign(**table[figures].apply(formatted, axis=1, result_type="expand").set_axis(figures, axis=1))
    chances = {name: f"chance of\n{name[2:]}" for name in table.columns if str(name).startswith("p_")}
    if chances and "given" not in table and table[list(chances)].isna().any(axis=None):
        # Where each item has states of its own, most of these columns are blank.
        table = table.drop(columns=list(chances)).assign(chances=table[list(chances)].apply(chances_of, axis=1))
    if "given" in table:
        chances = {"p_given_wrong": "chance that the\nlabel is wrong"}
        table = table.drop(columns=table.filter(regex="^p_(?!given_wrong$)").columns)
    return _headed(table, names, {"probability": "chance that\nit is right"} | chances, ".1%")


def chances_of(row: pd.Series) -> str:
    return ", ".join(f"{name[2:]} {chance:.1%}" for name, chance in row.filter(regex="^p_").dropna().items())


def of_site_errors(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns={"item": "site", "error": "typical miss\nif closed", "spread": "its own\nspread (sd)"})


def of_figures(table: pd.DataFrame, level: float) -> pd.DataFrame:
    names = {
        "labels": "values\nused",
        "worth": "worth in\nrandom values",
        "to_halve": "more to halve\nthe margin",
    }
    if "basis" in table.attrs:
        # Each row of a search's figures has a unit of its own.
        ends = list(table.filter(["estimate", "low", "high"]))
        table = table.astype(dict.fromkeys(ends, object))
        table[ends] = [_in_own_unit(row.figure, row[ends].astype(float)) for _, row in table.iterrows()]
    amounts = {"estimate": "estimate", "low": f"{100 * level:g}% interval:\nfrom", "high": "to"}
    return _headed(table, names, amounts | {"chance_best": "chance of\nbeing best"}, table.attrs["form"])


def _in_own_unit(figure: str, values: pd.Series) -> list[str]:
    from asknext.support.display import amount, to_width

    if form := {"share": ".1%", "chance": ".1%", "number": ",.0f"}.get(figure.split()[0]):
        return [amount(each, form) for each in values]
    return to_width(values, values.max() - values.min())


def of_backtest(table: pd.DataFrame, words: Words) -> pd.DataFrame:
    names = {
        "criterion": "picked by",
        "random_equivalent": "worth in\nrandom picks",
        "coverage": "share of intervals\nthat held",
        "gain": "random values\nthat each is worth",
    }
    errors = {
        "error": f"real error\n({words.unit})",
        f"{words.score or 'error'}_sd": "give or\ntake (sd)",
        "forecast": f"forecast\n{words.short}",
        "width": "width of the\n90% interval",
    }
    return _headed(table, names, errors, words.form)


def _headed(table: pd.DataFrame, names: Mapping[str, str], amounts: Mapping[str, str], form: str) -> pd.DataFrame:
    """The `amounts` are shown as percentages if `form` is one."""
    if form.endswith("%"):
        shares = [name for name in amounts if name in table and table[name].dtype.kind == "f"]
        table = table.assign(**{name: table[name].map(f"{{:{form}}}".format, na_action="ignore") for name in shares})
    return table.rename(columns={**names, **amounts})
