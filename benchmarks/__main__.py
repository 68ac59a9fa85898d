"""Run the named benchmarks, and write each one's page to docs/results/."""

import os
import platform
import sys
import time
from importlib import import_module
from importlib.metadata import version

from benchmarks.harness import RESULTS, Skipped


def machine() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "pandas", "scikit-learn", "numba"))
    return (
        f"{os.cpu_count()} {platform.machine()} cores, {platform.system()}, "
        f"Python {platform.python_version()}, {libraries}"
    )


def main(names: list[str]) -> None:
    for name in names:
        start = time.perf_counter()
        try:
            page = import_module(f"benchmarks.{name}").measure().strip()
        except Skipped as reason:
            print(f"Skipped {name}: {reason}\n")
            continue
        page += f"\n\nMeasured by `python -m benchmarks {name}` on {machine()}.\n"
        (RESULTS / f"{name}.md").write_text(page, encoding="utf-8")
        print(f"{page}\n({time.perf_counter() - start:.0f} s)\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
