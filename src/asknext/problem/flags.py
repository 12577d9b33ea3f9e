"""The columns by which a network says that a reading is no true value. A code that could mean either is not guessed."""

import re
from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from asknext.data.histories import Recording
from asknext.data.naming import plain
from asknext.support.arrays import Mask
from asknext.support.errors import listing, warn

_GOOD, _BAD = "validity|valid|usable|accepted|passed|pass|good|ok", "invalid|bad|rejected|failed|fail|faulty|erroneous"
_FLAG = "flagged|flags|flag|qc|qa|qf|quality|status|qualifier"
_FILLER = "is|has|data|value|reading|measurement|obs|observation|result|sensor|code|indicator|info|control|check|q"
# The rest of a heading names the column that it speaks of, perhaps without its unit.
_WORDS = rf"(?:{_FILLER})*(?:validation|{_GOOD}|{_BAD}|{_FLAG})(?:level|{_FILLER}|{_GOOD}|{_BAD}|{_FLAG})*"
_HEADINGS = rf"(?P<subject>.*?)(?P<words>{_WORDS})", rf"(?P<words>{_WORDS})(?P<subject>.+)"
_ANY_WORD = re.compile(f"{_GOOD}|{_BAD}|{_FLAG}")
# These grade the air, or hold it to a legal limit, and say nothing of the instrument.
_BANDS = {"moderate", "fair", "poor", "very poor", "unhealthy", "hazardous", "excellent", "medium", "high", "low"}
_SAYS_INVALID = (
    rf"(?:data|q[ac])?(?:{_BAD}|invalidated|not ?(?:{_GOOD})|unusable|reject|error|fault|failure|void|missing"
    r"|calibration|maintenance|malfunction)\b(?!.*(?:corrected|fixed|resolved|free))"
)
_SAYS_VALID = rf"(?:{_GOOD}|v|validated|verified|ratified|approved|normal|provisional|preliminary)\b"
_YES, _NO = {"1", "true", "t", "yes", "y"}, {"0", "false", "f", "no", "n"}
# The checks that a value of GHCN-Daily can fail. One that failed none has a blank.
_GHCN = set("dgiklmnorstwxz")


class Flags(NamedTuple):
    """For each column of flags, its heading's words and how the column that it speaks of starts, or "" for all."""

    cells: pd.DataFrame
    headings: list[tuple[str, str]]

    @classmethod
    def of(cls, table: pd.DataFrame, spared: Collection[Hashable] = ()) -> Self:
        names, kept = set(map(plain, table.columns)), set(map(plain, spared))
        found: dict[Hashable, tuple[str, str]] = {}
        for name in (name for name in table.columns if _ANY_WORD.search(plain(name))):
            for heading in filter(None, (re.fullmatch(form, plain(name)) for form in _HEADINGS)):
                subject, others = heading["subject"], names - {plain(name)}
                known = subject in {"", *others} or (
                    len(subject) > 1 and any(each.startswith(subject) for each in others)
                )
                # OK may be Oklahoma.
                if known and plain(name) not in ("ok", *kept) and _holds_codes(table[name]):
                    found.setdefault(name, (heading["words"], subject))
        return cls(table[list(found)], list(found.values()))

    def invalid(self, columns: Sequence[Hashable]) -> Mask:
        """Which readings in those columns are flagged."""
        invalid, names = np.zeros((len(self.cells), len(columns)), bool), np.array([*map(plain, columns)], str)
        for (_, cells), (words, subject) in zip(self.cells.items(), self.headings, strict=True):
            if (own := names == subject if subject in names else np.char.startswith(names, subject)).any():
                invalid[:, own] |= _invalid(cells, words)[:, None]
        return invalid

    def applied(self, wide: pd.DataFrame) -> Recording:
        """To a table with a column for each site."""
        if self.headings and (invalid := self.invalid(list(wide.columns))).any():
            return Recording(wide.mask(invalid), None, wide.where(invalid))
        return Recording(wide)


def declared_invalid(flags: Any) -> Any:
    """Which cells of an xarray variable of flags mean an invalid reading, by section 3.5 of the CF conventions."""
    meanings, masks = flags.attrs["flag_meanings"].split(), flags.attrs.get("flag_masks")
    values = flags.attrs.get("flag_values", masks)
    # Some writers give the numbers as one text.
    values, masks = (re.findall(r"-?\d+", each) if isinstance(each, str) else each for each in (values, masks))
    values, masks = np.ravel(values), np.ravel([-1] * len(meanings) if masks is None else masks)
    whole = all(re.fullmatch(r"-?\d+(\.0)?", str(each)) for each in (*values, *masks))
    invalid, unclear = flags.copy(data=np.zeros(flags.shape, bool)), []
    if not (whole and flags.dtype.kind in "iuf" and len(values) == len(masks) == len(meanings)):
        warn(f"the flags in {str(flags.name)!r} are not applied, since they lack a whole number for each meaning")
        return invalid
    codes = flags.fillna(0).astype(np.int64)
    for meaning, value, mask in zip(meanings, values, masks, strict=True):
        word = re.sub(r"^(quality|probably(?= good)) ", "", meaning.casefold().replace("_", " "))
        raised = flags.notnull() & ((codes & int(mask)) == int(value))
        if verdict := _verdict(word, "flag", set(), False):
            invalid |= raised
        elif verdict is None and raised.any():
            unclear.append(meaning)
    if unclear:
        warn(
            f"cannot tell whether {listing(unclear, 4)} in {str(flags.name)!r} means invalid, so those readings are "
            "kept; to leave some out, start their flag_meanings with 'invalid'"
        )
    return invalid


def _holds_codes(cells: pd.Series) -> bool:
    """As opposed to the readings of a site or a quantity that happens to have such a name."""
    numbers = pd.to_numeric(pd.Series(cells.dropna().unique(), dtype=object), errors="coerce").dropna().astype(float)
    return len(numbers) <= 12 and bool((numbers % 1 == 0).all())


def _invalid(cells: pd.Series, heading: str) -> Mask:
    code, distinct = pd.factorize(cells)
    words = [re.sub(r"[\s_]+", " ", str(each).casefold()).strip().removesuffix(".0") for each in distinct]
    verdicts = [_verdict(word, heading, set(words), (code < 0).mean() > 0.5) for word in words]
    if None in verdicts and (len(words) > 1 or (code < 0).any()):
        unclear = [each for each, verdict in zip(distinct, verdicts, strict=True) if verdict is None]
        warn(
            f"cannot tell what {listing(unclear, 4)} in column {str(cells.name)!r} means, so those readings are kept; "
            "to leave some out, write 'invalid' there, or head a column of 0 and 1 'valid' or 'invalid'"
        )
    return np.array([*map(bool, verdicts), False])[code]


def _verdict(word: str, heading: str, words: set[str], mostly_blank: bool) -> bool | None:
    """Whether the word marks a reading as invalid, or None if that cannot be told."""
    if not re.search(f"flag|q[acf]|{_GOOD}|{_BAD}", heading) and (words & _BANDS or re.match("fail", word)):
        return True if word == "invalid" else None if re.match("fail", word) else False
    if re.match(_SAYS_INVALID, word) or (word == "i" and "v" in words):
        return True
    if not word or re.match(_SAYS_VALID, word):
        return False
    if re.search(_BAD, heading):
        return word in _YES if word in _YES | _NO else None
    if re.search(_GOOD, heading):
        # The European Environment Agency writes -1 and -99 for invalid readings, and 1 to 4 for valid ones.
        if re.fullmatch(r"-?\d+", word):
            return int(word) <= 0
        return word in _NO if word in _YES | _NO else None
    return True if heading == "qflag" and mostly_blank and words <= _GHCN else None
