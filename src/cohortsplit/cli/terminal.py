"""What the user sees while a command runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from cohortsplit.cli.screen import complain, say, say_table
from cohortsplit.errors import LEADS, Notice, counted
from cohortsplit.parallel import Observer
from cohortsplit.report.blocks import Table


class Terminal(Observer):
    """Progress bars on a terminal, a short summary of each stage, and each warning once."""

    def __init__(self, *, quiet: bool) -> None:
        self._console = Console(stderr=True)
        self._bars = not quiet and self._console.file.isatty()
        self._said: set[str] = set()

    @contextmanager
    def track(self, label: str, total: int) -> Iterator[Callable[[], None]]:
        columns = TextColumn(label, markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
        if not self._bars:
            yield lambda: None
            return
        with Progress(*columns, console=self._console, transient=True, refresh_per_second=4) as progress:
            task = progress.add_task(label, total=total)
            yield lambda: progress.advance(task)

    def announce(self, message: str) -> None:
        complain(message, style="dim")

    def stage_done(self, stage: Any, record: Any, *, kept: bool) -> None:
        say(
            stage.name.capitalize() + (" (already done, and kept; --force would redo it)" if kept else ""),
            style="bold",
        )
        for item in stage.summary(record):
            if isinstance(item, Table):
                say_table(item.header, [[str(cell) for cell in row] for row in item.rows])
            else:
                say(f"  {item}")
        for note in self._unsaid(record.notes):
            say(_line("Note", note))
        self._warn(record.warnings)

    def report_drawn(self, path: Path, alarms: Sequence[Notice]) -> None:
        self._warn(alarms)
        say(f"Report: {path}", style="bold")

    def exported(self, path: Path, n_figures: int, notices: Sequence[Notice]) -> None:
        self._warn(notices)
        beside = f", with {counted(n_figures, 'figure')} beside it as PDF and TIFF" if n_figures else ""
        say(f"Manuscript: {path}{beside}", style="bold")

    def _warn(self, notices: Sequence[Notice]) -> None:
        for notice in self._unsaid(notices):
            complain(
                _line(LEADS[notice.answer], notice), style="red" if notice.answer == "stop" else "yellow"
            )

    def _unsaid(self, notices: Sequence[Notice]) -> Iterator[Notice]:
        for notice in notices:
            if notice.message not in self._said:
                self._said.add(notice.message)
                yield notice


def _line(lead: str, notice: Notice) -> str:
    return f"  {lead}: {' '.join(notice.message.splitlines())} [{notice.code}]"
