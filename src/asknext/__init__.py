"""I can afford k true values. Which should I get, and what will they buy me?

The names in ``__all__`` are the whole public interface. They load on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asknext.io.crowds import read_answers as read_answers
    from asknext.io.networks import read_network as read_network
    from asknext.models.clusters import Clusters as Clusters
    from asknext.models.draws import Draws as Draws
    from asknext.models.draws import LogDensity as LogDensity
    from asknext.models.features import Features as Features
    from asknext.models.gaussian_field import GaussianField as GaussianField
    from asknext.models.graph import Graph as Graph
    from asknext.models.labels import Labels as Labels
    from asknext.models.markov import MarkovField as MarkovField
    from asknext.models.mixture_field import MixtureField as MixtureField
    from asknext.models.predictions import Predictions as Predictions
    from asknext.models.ratings import RatingPriors as RatingPriors
    from asknext.models.ratings import Ratings as Ratings
    from asknext.models.sensors import Sensors as Sensors
    from asknext.rows.select import select_rows as select_rows
    from asknext.rows.selection import RowSelection as RowSelection
    from asknext.selection.backtest import Backtest as Backtest
    from asknext.selection.backtest import backtest as backtest
    from asknext.selection.plan import Plan as Plan
    from asknext.selection.risk import risk as risk
    from asknext.selection.select import select as select
    from asknext.support.errors import AsknextWarning as AsknextWarning
    from asknext.support.errors import InputError as InputError

_HOMES = {
    "AsknextWarning": "support.errors",
    "Backtest": "selection.backtest",
    "Clusters": "models.clusters",
    "Draws": "models.draws",
    "Features": "models.features",
    "GaussianField": "models.gaussian_field",
    "Graph": "models.graph",
    "InputError": "support.errors",
    "Labels": "models.labels",
    "LogDensity": "models.draws",
    "MarkovField": "models.markov",
    "MixtureField": "models.mixture_field",
    "Plan": "selection.plan",
    "Predictions": "models.predictions",
    "RatingPriors": "models.ratings",
    "Ratings": "models.ratings",
    "RowSelection": "rows.selection",
    "Sensors": "models.sensors",
    "backtest": "selection.backtest",
    "read_answers": "io.crowds",
    "read_network": "io.networks",
    "risk": "selection.risk",
    "select": "selection.select",
    "select_rows": "rows.select",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'asknext' has no attribute {name!r}")
    return getattr(import_module(f"asknext.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
