"""The manual's examples run, and its reference is complete."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import cohortsplit as cs
from cohortsplit.cli.commands import app
from cohortsplit.study.demo import demo_files

DOCS = Path(__file__).parents[1] / "docs"
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    page.relative_to(DOCS).as_posix(): examples
    for page in sorted(DOCS.rglob("*.md"))
    if (examples := EXAMPLE.findall(page.read_text(encoding="utf-8")))
}
PUBLIC = {
    "worked-cohort.md": "cohorts/rosenwald",
    "worked-survival.md": "cohorts/rosenwald",
    "guides/download.md": "formats/geo/GSE14520-GPL571_series_matrix.txt.gz",
}


@pytest.mark.manual
@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, tmp_path, request):
    """A page's `sh` blocks run one by one, and each unbroken series of `python` blocks as one script."""
    for name, content in demo_files().items():
        (tmp_path / name).write_bytes(content)
    if page in PUBLIC:
        source = request.getfixturevalue("real_data") / PUBLIC[page]
        (tmp_path / source.name).symlink_to(source)
    steps = []
    for language, code in PAGES[page]:
        if language == "python" and steps and steps[-1][0] == "python":
            code = steps.pop()[1] + code
        steps.append((language, code))
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    for language, code in steps:
        (tmp_path / "example").write_text(code, encoding="utf-8")
        program = ["bash", "-e"] if language == "sh" else [sys.executable]
        done = subprocess.run(
            [*program, "example"], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.manual
def test_the_notebook_runs_in_a_kernel_and_its_results_show_themselves(tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    notebook = nbformat.read(DOCS / "guides" / "study.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = {cell.source.splitlines()[-1]: cell.outputs for cell in notebook.cells if "outputs" in cell}
    shown = {code: found[-1].data.get("text/html") for code, found in outputs.items()}
    score = json.loads((tmp_path / "study" / "score.json").read_bytes())

    assert [one for found in outputs.values() for one in found if one.output_type != "execute_result"] == []
    for code in ("results", 'cs.Study("study")'):
        assert f"AUC {score['classifiers']['ccp']['auc']['estimate']:.2f}" in shown[code]
    assert "fitted on 150 samples" in shown["model"]
    assert score["look"] == 1
    assert (tmp_path / "study" / "manuscript" / "figure-1.tiff").is_file()


def test_the_reference_names_every_flag():
    text = (DOCS / "commands.md").read_text(encoding="utf-8")
    commands = [name for name in app if not name.startswith("-")]
    flags = {
        flag
        for name in commands
        for argument in app[name].assemble_argument_collection()
        for flag in argument.names
        if flag.startswith("--")
    }

    assert len(flags) > 50
    assert [name for name in (*commands, *flags) if f"`{name}`" not in text] == []


def test_the_reference_names_every_public_name():
    listed = re.findall(r"^::: (\S+)", (DOCS / "api.md").read_text(encoding="utf-8"), re.MULTILINE)

    for module in (cs, cs.classifiers, cs.survival, cs.regression):
        for name in module.__all__:
            assert f"{module.__name__}.{getattr(module, name).__name__}" in listed
