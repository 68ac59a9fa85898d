"""What every benchmark needs: the public cohorts, a stopwatch, and Markdown tables."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "docs" / "results"


class Skipped(Exception):
    """The benchmark cannot run here. The message says why."""


def real_data() -> Path:
    """The folder of public cohorts, which is not part of the repository."""
    folder = Path(os.environ.get("COHORTSPLIT_DATA", ROOT.parent / "shared"))
    if not (folder / "cohorts").is_dir():
        raise Skipped("the public cohorts are absent; set COHORTSPLIT_DATA to their folder")
    return folder.resolve()


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time that ``work`` took on one thread, in several tries."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
    return min(times)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
