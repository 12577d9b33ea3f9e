"""An expert's sheet as Label Studio tasks, and the labelling config that shows them."""

import re
from xml.etree import ElementTree as xml

import pandas as pd

from asknext.io.json_text import as_json, as_records
from asknext.io.label_studio import INSTEAD, VALUE
from asknext.problem.outcomes import Prompt
from asknext.problem.slips import CANNOT_TELL

_MEDIA = {"Image": "jpe?g|png|gif|webp|svg|bmp", "Audio": "wav|mp3|ogg|flac|m4a"}


def _variables(sheet: pd.DataFrame) -> dict[str, str]:
    """For each column that the expert sees, a name that a config can refer to: it has no space, dot or colon."""
    names: dict[str, str] = {}
    for column in map(str, sheet.loc[:, :"value"].columns[:-1]):
        name = re.sub(r"^(?=\d)|\W", "_", column, flags=re.ASCII)
        while name != column and (name in sheet or name in names.values()):
            name += "_"
        names[column] = name
    return names


def _texts(cells: pd.Series) -> pd.Series:
    return cells.astype(object).map(str).where(cells.notna(), "")


def tasks(sheet: pd.DataFrame) -> str:
    sheet = sheet.rename(columns=str)
    shown = {name: _texts(sheet[column]) for column, name in _variables(sheet).items()}
    rows = as_records(sheet.drop(columns="value").assign(**shown))
    return as_json([{"data": row} for row in rows], indent=1) + "\n"


def config(sheet: pd.DataFrame, question: Prompt) -> str:
    view, sheet = xml.Element("View"), sheet.rename(columns=str)
    for number, (column, name) in enumerate(_variables(sheet).items()):
        xml.SubElement(view, "Header", value=_literal(column), size="6")
        xml.SubElement(view, _viewer(sheet[column]), name=f"shown_{number}", value=f"${name}")

    def control(tag: str, name: str, *choices: str, **settings: str) -> None:
        element = xml.SubElement(view, tag, settings, name=name, toName="shown_0")
        for choice in choices:
            # An export holds the alias, where there is one.
            alias = {"alias": choice} if "$" in choice else {}
            xml.SubElement(element, "Choice", alias, value=_literal(choice))

    xml.SubElement(view, "Header", value="The true value")
    if question.form == "number":
        control("Number", VALUE, step="any")
        control("Choices", INSTEAD, CANNOT_TELL)
    else:
        choice = "multiple" if question.form == "tags" else "single"
        control("Choices", VALUE, *question.choices, CANNOT_TELL, choice=choice)
        if not question.closed:
            control("TextArea", INSTEAD, placeholder="Or type another class", rows="1", maxSubmissions="1")
    xml.indent(view)
    return xml.tostring(view, "unicode") + "\n"


def _literal(text: str) -> str:
    """A dollar sign would start a variable, unless a space of no width follows it."""
    return text.replace("$", "$\u200b")


def _viewer(cells: pd.Series) -> str:
    text = _texts(cells)
    for tag, endings in _MEDIA.items():
        if len(text) and text.str.fullmatch(rf"(?i)(?:\w+://|/data/).+\.(?:{endings})(?:\?.*)?").all():
            return tag
    return "Text"
