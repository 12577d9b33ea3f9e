"""Bayesian networks from BIF, XMLBIF, Hugin and GeNIe files, through pyAgrum.

Its parsers refuse or mangle names such as "<5" and "é", skip GeNIe nodes that are no plain table, and never return from
a word among the numbers of an XML table. So they get a checked copy, with plain stand-ins for the names.
"""

import re
import warnings
from os import PathLike
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from defusedxml.ElementTree import fromstring

from asknext.data.bayes_net import BayesNet, as_bayes_net
from asknext.io.files import parsing, read_text, scratch_folder
from asknext.io.formats import form_of
from asknext.support.errors import FileError, InputError, needs_extra

_FORMS = {"bif": "BIF", "bifxml": "XMLBIF", "net": "Hugin's NET", "xdsl": "GeNIe's XDSL", "dsl": "GeNIe's DSL"}
_STAND_IN = re.compile(r"name(\d+)_")


def is_network(path: Path) -> bool:
    return form_of(path)[1:] in (*_FORMS, "xml", "xmlbif", "xbif")


def read_network(path: str | PathLike[str]) -> BayesNet:
    """Read a Bayesian network, for `MarkovField.from_network`. It needs the networks extra.

    Parameters
    ----------
    path
        A .bif, .xmlbif, .net, .xdsl or .dsl file.
    """
    if not is_network(path := Path(path)):
        raise FileError(path, "the name of a network's file must end in .bif, .xmlbif, .xml, .net, .xdsl or .dsl")
    # Under warnings as errors, the import would crash the interpreter.
    with needs_extra("networks", "reading a Bayesian network"), warnings.catch_warnings(action="ignore"):
        import pyagrum

    text, names, form = read_text(path), _Names(), form_of(path)[1:]
    if form not in ("net", "dsl") and text.lstrip().startswith("<"):
        with parsing(path, "XML"):
            root = fromstring(text.lstrip())
            form, text = "xdsl" if root.tag == "smile" else "bifxml", _checked_xml(root)
    elif form == "bif":
        remarks = r'(?<=[;{])\s*property\b("[^"]*"|[^;"])*;|(?<![^\s;{}])//.*|/\*[\s\S]*?\*/'
        text = re.sub(remarks, lambda remark: "\n" * remark[0].count("\n"), text)
        text = re.sub(r"(\bvariable\s+)([^{]+)|(\]\s*\{|\()([^(){}]*)", names.in_list, text)
    elif form == "net":
        text = re.sub(r'"([^"\n]*)"', lambda quoted: f'"{names.stand_in(quoted[1])}"', text)
    with scratch_folder() as folder, parsing(path, _FORMS.get(form, "XMLBIF")):
        (copy := Path(folder, f"network.{form if form in _FORMS else 'bifxml'}")).write_text(text, encoding="utf-8")
        try:
            found = as_bayes_net(pyagrum.loadBN(str(copy)))
        except (pyagrum.GumException, InputError) as error:
            cause = re.sub(r"\[pyAgrum\] (Fatal error: )?", "", str(error).splitlines()[0])
            raise ValueError(names.restored(cause.replace(f"{copy}:", "line ").replace(str(copy), "it"))) from error
    states = [list(map(names.restored, each)) for each in found.states]
    return BayesNet(list(map(names.restored, found.names)), states, found.factors)


class _Names:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def stand_in(self, name: str) -> str:
        return f"name{self._numbers.setdefault(name, len(self._numbers))}_"

    def in_list(self, match: re.Match[str]) -> str:
        names = re.sub(r'"([^"\n]*)"|[^\s,|]+', lambda name: self.stand_in(name[1] or name[0]), match[2] or match[4])
        return (match[1] or match[3]) + names

    def restored(self, text: str) -> str:
        names = list(self._numbers)
        return _STAND_IN.sub(lambda match: names[int(match[1])], text) if names else text


def _checked_xml(root: Element) -> str:
    for node in root.iterfind("nodes/*"):
        if node.tag == "deterministic":
            states, results = [each.get("id") for each in node.iter("state")], node.findtext("resultingstates", "")
            cells = (str(int(state == result)) for result in results.split() for state in states)
            node.tag, SubElement(node, "probabilities").text = "cpt", " ".join(cells)
        elif node.tag != "cpt":
            raise InputError(
                f"node {node.get('id')!r} is of the type {node.tag}; only general chance nodes and deterministic ones "
                "are read, so change its type in GeNIe, or remove it"
            )
    if root.tag == "smile" and root.find("extensions/genie") is None:
        SubElement(SubElement(root, "extensions"), "genie")
    for variable in root.iter("VARIABLE"):
        if (kind := variable.get("TYPE", "nature")) != "nature":
            raise InputError(f"{variable.findtext('NAME')!r} is a {kind} node; only chance nodes are read")
    for table in (*root.iter("TABLE"), *root.iter("probabilities")):
        table.text = " ".join(str(float(cell)) for cell in (table.text or "").split() if float(cell) <= 1)
    return tostring(root, encoding="unicode")
