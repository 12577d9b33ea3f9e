"""The role of each column of a table with a row for each item. Every kind asks here, and so does the sheet."""

import re
from collections.abc import Hashable
from enum import StrEnum

import pandas as pd

from asknext.data.dates import holds_dates
from asknext.data.identifiers import counts_rows, has_fractions, is_identifier
from asknext.data.naming import plain
from asknext.data.structures import first_list

MOSTLY_DISTINCT = 0.8
IMAGE = r"(?i).+\.(jpe?g|png|gif|webp|avif|bmp|svg)"


class Role(StrEnum):
    NAME = "identifier"
    FEATURE = "feature"
    TEXT = "text"
    PREDICTION = "prediction"
    GIVEN = "given labels"
    TRUTH = "true values"
    BOOKKEEPING = "bookkeeping"
    """Such as a cost or a count of tokens. It may be a feature, and is no opinion of the item."""
    SHOWN = "input"
    """Nor is what a log says was put to the model."""
    RECORDS = "records"


HIDDEN = Role.PREDICTION, Role.GIVEN, Role.TRUTH, Role.RECORDS

# These are matched against a name's words, with _ between them and a dot between the levels of a nested one.
_LAST, _ANY = r"(?:^|\.)(?:{})$", r"(?:^|[._])(?:{})(?:$|[._])"
_TRUTH = _LAST.format(
    r"(ground[._]?)?truths?|label_true|targets?|y[._]true|answer[._]key|(true|correct|expected|reference|gold)[._]"
    r"(label|class|answer|output|value)s?|assert(ion)?\..*"
)
_GIVEN = _LAST.format(
    r"((old|given|human|manual|original|class)_)?labels?(_(id|name|text))?|gold|expected|annotations?"
)
_ANSWER = _LAST.format(r"answers?(\..*)?|references?|ideal|solution|gt|(expected|correct)_.*")
_VERDICT = _ANY.format(r"judge|judge?ment|grader|grading|verdict|scores")
_PREDICTION = _ANY.format(
    r"preds?|predict(ed|ions?)|y_?hat|guess|prob[as]?|probability|confidence|logits?|label\d*|^score"
)
_OUTPUT = _ANY.format(r"resps|responses?|outputs?|completions?|generations?|predictions?")
_TELLING = r"'(pass|scores?|labels?|gold|target|prediction|verdict|correct|result|annotations)':"
_USAGE = r"(tokens?_us(ed|age)|(^|\.)(model_)?usage)\."
_BOOKKEEPING = (
    r"(^|[._])(idx|index|id|hash|epoch|seed|step|version|length|len|retries|time|timestamp|ms|seconds|usd)$"
    r"|(^|[._])(cost|tokens?|tok|latency|duration|elapsed|(message|turn|word|char|retry)_count)($|[._])"
)
_INPUT = r"^(doc|vars|test_case|input|arguments|config|provider|prompt)\.|^metadata[._]|resps$"


def roles_of(table: pd.DataFrame) -> dict[Hashable, Role]:
    """By a column's name and cells alone. One that holds the answers so far shows itself only once some are known."""
    replied = any(named_as_output(name) and dtype.kind == "O" for name, dtype in table.dtypes.items())
    return {name: _role(cells, replied, table.shape[1] > 1) for name, cells in table.items()}


def named_as_output(name: Hashable) -> bool:
    words = _words(name)
    return bool(re.search(_OUTPUT, words) and not re.search(f"{_VERDICT}|{_BOOKKEEPING}|{_TRUTH}", words))


def holds_images(cells: pd.Series) -> bool:
    """By their files' names, in paths or addresses."""
    given = cells.dropna()[:20].astype(str)
    return bool((given != "").any() and given[given != ""].str.fullmatch(rf"{IMAGE}([?#].*)?").all())


def is_amount(name: Hashable) -> bool:
    return bool(re.search(_ANY.format("cost|usd|length|time|duration|latency"), _words(name)))


def _role(cells: pd.Series, replied: bool, several: bool) -> Role:
    """An `answer` is a model's reply, unless the table has that elsewhere. A reply is for the expert to read."""
    words, listed = _words(cells.name), first_list(cells)
    if listed is not None and (not listed or isinstance(listed[0], dict | list)):
        return Role.SHOWN if _are_sources(cells, words, listed) else Role.RECORDS
    if plain(cells.name) == "value" or re.search(_TRUTH, words):
        return Role.TRUTH
    if re.search(_USAGE, words):
        return Role.BOOKKEEPING
    if re.search(_VERDICT, words) and (listed is not None or not is_identifier(cells)):
        return Role.PREDICTION
    text = listed is None and _is_text(cells)
    if (re.search(_GIVEN, words) and not (text and words == "label")) or (replied and re.search(_ANSWER, words)):
        return Role.FEATURE if "label" not in words and has_fractions(cells) else Role.GIVEN
    if listed is None and (is_identifier(cells, MOSTLY_DISTINCT) or (several and counts_rows(cells))):
        return Role.NAME
    if re.search(_PREDICTION, words) and not text:
        return Role.PREDICTION
    if re.search(_BOOKKEEPING, words):
        return Role.BOOKKEEPING
    return Role.SHOWN if re.search(_INPUT, words) else Role.TEXT if text else Role.FEATURE


def _are_sources(cells: pd.Series, words: str, first: list[object]) -> bool:
    """Records that an expert may need, such as the passages that a reply rests on, and that give no answer away."""
    telling = re.search(f"{_TRUTH}|{_VERDICT}", words) or re.search(_TELLING, f"'{words}': {cells[:9].tolist()}")
    return len(first) > 1 and isinstance(first[0], dict) and not telling


def _is_text(cells: pd.Series) -> bool:
    return cells.dtype.kind == "O" and cells.nunique() > max(10, cells.count() / 2) and not holds_dates(cells)


def _words(name: Hashable) -> str:
    """Without the number that a repeated heading has been given.

    >>> _words("gradingResult.pass"), _words("Grader Reason.1")
    ('grading_result.pass', 'grader_reason')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", re.sub(r"\.\d+$", "", str(name)))
    return re.sub(r"[^\w.]+", "_", spaced).strip("_").lower()
