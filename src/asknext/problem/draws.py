"""The record of a draw: all that an estimate needs to know of how a plan's random picks came to be."""

from dataclasses import dataclass, field

from asknext.data.fingerprints import Origin, Part

RULE_BITS, SPREAD_BITS, KEY_BITS = 20, 10, 10


@dataclass(frozen=True, order=True)
class Draw:
    """Every row of a plan has its record, though the plan may have drawn nothing.

    Attributes
    ----------
    key
        Tells apart plans that were made for the same round.
    drawn, open
        How many items were drawn, and how many could have been.
    audit
        Whether the picks' reason is "audit", and not "sampled".
    restricted
        Whether the table of items, or the budget, kept some items out.
    rule
        The tag of the figure's rule for which items matter, or 0 if all do.
    spread
        The tag of the guesses that the draws were spread over, or 0.
    rows
        Where the rows of `origin` are in the table at hand, or None if they are not all there. They are found anew
        whenever a sheet is read.
    """

    round: int
    key: int
    origin: Origin
    drawn: int
    open: int
    audit: bool
    restricted: bool
    rule: int = 0
    spread: int = 0
    rows: Part | None = field(default=None, compare=False)
