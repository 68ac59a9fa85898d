"""Write the study as a manuscript's parts. This is no stage: it makes no result, and reads no test label."""

from pathlib import Path

from cohortsplit.errors import InputError
from cohortsplit.parallel import observer
from cohortsplit.report.render.manuscript import DOCUMENT, draw_manuscript
from cohortsplit.study.contents import gather_contents
from cohortsplit.study.execution import redraw
from cohortsplit.study.labelling import is_relabelled
from cohortsplit.study.store.ownership import MANUSCRIPT, PAGE, manuscript_place
from cohortsplit.study.workspace import Workspace


def export(work: Workspace) -> Path:
    """Replace the last export, all or none, and return the Word file's path."""
    document = f"{MANUSCRIPT}/{DOCUMENT}"
    manuscript_place(work.folder).require_free([document])
    contents = gather_contents(work)
    if not (contents.records or contents.validations):
        why = "".join(f" {alarm.shared}" for alarm in contents.alarms)
        raise InputError(f"{work.folder} holds no result to export.{why}\nRun the study first.")
    if is_relabelled(work) or not (work.folder / PAGE).is_file():
        redraw(work)  # It stores the labels, and writes the long tables that the manuscript refers to.
    files, notices = draw_manuscript(contents)
    # Asked again, since Word may have saved the file while the figures were drawn.
    manuscript_place(work.folder).write({f"{MANUSCRIPT}/{name}": content for name, content in files.items()})
    n_figures = sum(name.endswith(".pdf") for name in files)
    observer.get().exported(work.folder / document, n_figures, [*contents.alarms, *notices])
    return work.folder / document
