"""Class names as users spell them."""

import numpy as np
import pandas as pd

from asknext.data.naming import encode
from asknext.support.arrays import Floats

MOST_CLASSES = 200


def _key(name: object) -> object:
    """What different spellings of one class share: 1, 1.0 and TRUE, or Cat and cat."""
    text = str(name).strip().casefold()
    if text in ("true", "false"):
        return float(text == "true")
    try:
        return number if np.isfinite(number := float(text)) else text
    except ValueError:
        return text


def class_codes(classes: pd.Index, values: pd.Series) -> Floats:
    """Each value's position among `classes`: NaN where it is missing, and -1 where it is no class."""
    position = {_key(name): code for code, name in enumerate(classes)}
    codes, distinct = pd.factorize(values)
    return np.array([*(position.get(_key(name), -1) for name in distinct), np.nan])[codes]


def with_classes_of(classes: pd.Index, values: pd.Series) -> pd.Index:
    """`classes`, followed by the new ones among `values`, each in its commonest spelling."""
    codes, distinct = encode(values.dropna())
    spelling = {_key(name): name for name in classes}
    for name in distinct[np.argsort(-np.bincount(codes), kind="stable")]:
        spelling.setdefault(_key(name), name)
    return pd.Index(list(spelling.values()), dtype=object)
