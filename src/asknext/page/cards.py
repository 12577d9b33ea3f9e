"""An item as the page shows it: its texts, its other cells, and its pictures."""

import mimetypes
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from asknext.data.columns import IMAGE
from asknext.data.naming import plain

# An address often has no extension, and then only its column's name says what it is.
_PICTURED = r"image|img|photo|picture|thumbnail"
# From this length a cell is set as a paragraph. Beyond the longest, nobody reads it in a browser.
_PROSE, _LONGEST = 40, 100_000


def card_of(position: int, row: pd.Series, folders: Sequence[Path]) -> dict[str, Any]:
    """`row` starts with the item's name. The longest cell is set large, even if it is short."""
    images, cells = [], []
    for column, (heading, text) in enumerate(_texts(row)):
        if address := _address(heading, text):
            images.append({"source": address, "name": heading if address.startswith("data:") else text})
        elif _file_named(text, folders):
            images.append({"source": f"images/{position}/{column}", "name": text})
        elif column and text:
            cells.append({"heading": heading, "text": text[:_LONGEST] + " …" * (len(text) > _LONGEST)})
    worded = [each for each in cells if re.search(r"[^\W\d_]", each["text"])]
    least = _PROSE if images else min(_PROSE, max((len(each["text"]) for each in worded), default=_PROSE))
    texts = [each for each in worded if len(each["text"]) >= least]
    details = [each for each in cells if each not in texts]
    return {"position": position, "name": str(row.iloc[0]), "images": images, "texts": texts, "details": details}


def image_file(row: pd.Series, column: int, folders: Sequence[Path]) -> tuple[Path, str] | None:
    """The file that the cell names, and its type, if it is an image in one of the folders or at a full path."""
    return _file_named(_texts(row)[column][1], folders) if 0 <= column < len(row) else None


def _file_named(text: str, folders: Sequence[Path]) -> tuple[Path, str] | None:
    if not re.fullmatch(IMAGE, text):
        return None
    for folder in folders:
        try:
            # A table that was made on Windows has its separators.
            if (path := folder / text.replace("\\", "/")).is_file():
                return path, mimetypes.guess_type(path)[0] or f"image/{path.suffix[1:].lower()}"
        except OSError:
            continue
    return None


def _address(heading: str, text: str) -> str | None:
    web = re.fullmatch(r"(?i)https?://\S+", text)
    pictured = re.fullmatch(IMAGE, re.split("[?#]", text)[0]) or re.search(_PICTURED, plain(heading))
    return text if (web and pictured) or text.startswith("data:image/") else None


def _texts(row: pd.Series) -> list[tuple[str, str]]:
    def spelt(cell: object) -> str:
        return "" if pd.isna(cell) is True else f"{cell:.10g}" if isinstance(cell, float) else str(cell).strip()

    return [(str(heading), spelt(cell)) for heading, cell in row.items()]
