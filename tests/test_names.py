"""One name means one thing."""

import re
from collections import defaultdict
from pathlib import Path

import asknext


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for module in (root := Path(asknext.__file__).parent).rglob("*.py"):
        for name in re.findall(r"(?m)^class (\w+)", module.read_text("utf-8")):
            homes[name].append(str(module.relative_to(root)))
    assert not {name: modules for name, modules in homes.items() if len(modules) > 1}
