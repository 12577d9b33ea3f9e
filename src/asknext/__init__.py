"""I can afford k true values. Which should I get, and what will they buy me?

The imports below are the whole public interface. Each runs on first use, so that the command starts quickly.
"""

import re
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asknext.criteria.goals.extremes import Highest as Highest
    from asknext.criteria.goals.extremes import Lowest as Lowest
    from asknext.criteria.goals.hits import Errors as Errors
    from asknext.criteria.goals.limits import Above as Above
    from asknext.criteria.goals.limits import Below as Below
    from asknext.estimators import Classifier as Classifier
    from asknext.estimators import Regressor as Regressor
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
    from asknext.selection.loop import Loop as Loop
    from asknext.selection.plan import Plan as Plan
    from asknext.selection.risk import risk as risk
    from asknext.selection.select import select as select
    from asknext.support.errors import AsknextWarning as AsknextWarning
    from asknext.support.errors import InputError as InputError
else:
    _HOMES = {name: home for home, name in re.findall(r"from (\S+) import \w+ as (\w+)", Path(__file__).read_text())}
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'asknext' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
