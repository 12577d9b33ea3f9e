"""Bring the README, and the files outside docs/ that pages link to, into the site. Links are written for a checkout."""

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

_ROOT = Path(__file__).resolve().parents[1]
# Their places in the checkout, by their places in the site.
_OUTSIDE = {"index.md": "README.md"} | {
    name: name
    for name in (
        "CHANGELOG.md",
        "benchmarks/README.md",
        "examples/numpyro_model.py",
        "src/asknext/examples/CREDITS.md",
    )
}


def on_files(files: Files, config: Any) -> Files:
    for place, source in _OUTSIDE.items():
        files.append(File.generated(config, place, abs_src_path=str(_ROOT / source)))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    here = page.file.src_uri
    folder = posixpath.dirname(_OUTSIDE.get(here, f"docs/{here}"))

    def moved(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(folder, link[0]))
        place = "index.md" if target == "README.md" else target.removeprefix("docs/")
        return posixpath.relpath(place, posixpath.dirname(here) or ".")

    return re.sub(r"(?<=\]\()[^):#]+(?=[)#])", moved, markdown)
