"""How much of what is sought has been found, as a table and in words."""

import numpy as np
import pandas as pd

from asknext.criteria.goals.goal import figures
from asknext.inference.survey.recall import Audits
from asknext.support.arrays import ratio
from asknext.support.display import at_least
from asknext.support.errors import counted, warn

_AUDITED = "It is measured", "The limit rests on the random draws alone, and holds however often you look."
_UNAUDITED = "It is only a guess so far", "Chosen items cannot show what is left. A target recall plans an audit."


def found(audits: Audits, sought: str, level: float, guess: float, untold: int) -> pd.DataFrame:
    """The limit is one-sided. `guess` is the model's own count of the hits that remain.

    The `untold` items have been looked at, with no verdict.
    """
    _warn_of_limits(audits)
    hits, most, total = audits.found, audits.most(level), audits.estimate if audits.unknown else audits.found
    share, least = (float(ratio(hits, each)) if each else 1.0 for each in (total, most))
    share, total = (np.nan, np.nan) if np.isnan(total) else (max(share, least), min(total, most))
    usual = {"of": sought.strip("'\""), "labels": audits.drawn}
    rows = [
        usual | {"figure": "share found", "estimate": share, "low": least, "high": 1.0},
        usual | {"figure": "number left", "estimate": total - hits, "low": 0.0, "high": float(most - hits)},
        usual | {"figure": "number left, by the model", "estimate": guess, "labels": np.nan},
    ]
    said = [f"{counted(hits, 'item')} {'is' if hits == 1 else 'are'} known to be {sought}."]
    if not audits.unknown:
        said.append("Every item has been checked" + ("." if untold else ", so that is all of them."))
    elif not audits.drawn:
        said += [f"The model puts the rest at about {guess:,.0f}."] * bool(np.isfinite(guess))
        said.append("Only an audit can put a limit on how many remain.")
    else:
        source = f"{100 * level:g}% confidence, from {counted(audits.drawn, 'random draw')}"
        said.append(f"That is {at_least(least)} of them, so at most {most - hits:,} may remain ({source}).")
        said.append(f"The draws put the rest at about {total - hits:,.0f}.")
    if untold:
        said.append(f"The count leaves out {counted(untold, 'item')} that could not be told, which may hold more.")
    return figures(rows, said, _AUDITED if audits.drawn or not audits.unknown else _UNAUDITED)


def _warn_of_limits(audits: Audits) -> None:
    if audits.gaps:
        warn(f"the audits lack a clear answer for {counted(audits.gaps, 'row')}, and each counts as a missed hit")
    if audits.unreached:
        warn(
            f"the last audit could not reach {counted(audits.unreached, 'item')}, and each counts as a missed hit; "
            "give every earlier sheet filled in, and the table of items that it had, or audit again"
        )
