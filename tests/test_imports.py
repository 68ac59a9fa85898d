"""`make lint` checks the order of the packages. Within them, no file may lead back to itself."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import cohortsplit

ROOT = Path(cohortsplit.__file__).parent
FILES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imported(path):
    """Every module of ours that the file imports: at its top, in a function, or only for type checking."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.extended
def test_no_imports_run_in_a_circle():
    graph = {name: FILES.keys() & imported(path) for name, path in FILES.items()}

    assert "cohortsplit.errors" in graph["cohortsplit.data.cohort"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)
