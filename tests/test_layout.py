"""Imports point down the list of packages in docs/architecture.md."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M)
MODULES = [p for p in sorted((ROOT / "jittree").rglob("*.py")) if p.parent.name != "jittree"]


def imported_layers(module):
    for node in ast.walk(ast.parse(module.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, layer, *_ = f"{prefix}{alias.name}.".split(".")
                if package == "jittree" and layer in LAYERS:
                    yield layer


@pytest.mark.parametrize("layer", sorted({m.relative_to(ROOT).parts[1] for m in MODULES}))
def test_no_import_points_up(layer):
    own = [module for module in MODULES if module.relative_to(ROOT).parts[1] == layer]
    above = LAYERS[: LAYERS.index(layer)]
    assert [(m.name, other) for m in own for other in imported_layers(m) if other in above] == []
