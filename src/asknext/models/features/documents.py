"""Each row's texts as one document, for finding others like it. Here a rare word counts the most."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.ranking import Resemblance, standard
from asknext.models.features.texts import TextView, tidied
from asknext.support.arrays import Floats, Ints, Singles, unit_rows

_BUCKETS = 1 << 20


class Documents(NamedTuple):
    """`terms` is TF-IDF on words and pairs of words. `meanings` are embeddings, less what all share."""

    terms: Any
    weighing: Any
    meanings: Singles
    view: TextView

    @classmethod
    def of(cls, texts: pd.DataFrame, views: list[TextView]) -> Self:
        """Each column has a view. Those that embed as the first one does make up the meaning."""
        from sklearn.feature_extraction.text import TfidfTransformer

        columns = [tidied(cells) for _, cells in texts.items()]
        counts = _counts(list(map(" . ".join, zip(*columns, strict=True))))
        weighing = TfidfTransformer(sublinear_tf=True).fit(counts)
        # A term that one document alone has makes no two alike.
        weighing.idf_ *= np.bincount(counts.indices, minlength=_BUCKETS) > 1
        (terms := weighing.transform(counts)).eliminate_zeros()
        alike = [(view, cells) for view, cells in zip(views, columns, strict=True) if view.embed is views[0].embed]
        meanings = np.sum([view.centred(cells.tolist()) for view, cells in alike], axis=0)
        return cls(terms, weighing, unit_rows(meanings), views[0])

    def resemblances(self, index: Ints) -> list[Resemblance]:
        words, meanings = (Resemblance.of_rows(rows, index) for rows in (self.terms, self.meanings))
        return [words.mixed(meanings, share) for share in constants.MEANING_SHARES]

    def likeness_to(self, phrase: str) -> Floats:
        words = (self.terms @ self.weighing.transform(_counts([phrase])).T).toarray()[:, 0]
        return standard(standard(words) + standard(self.meanings @ self.view.centred([phrase])[0]))


def _counts(texts: list[str]) -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    # In a script that sets no spaces, each character is a word.
    word = r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]{2,}"
    usual = {"n_features": _BUCKETS, "alternate_sign": False, "norm": None, "dtype": np.float32}
    return HashingVectorizer(ngram_range=(1, 2), token_pattern=word, **usual).transform(texts)
