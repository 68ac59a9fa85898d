"""Cached machine code is never that of other source."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cohortsplit

LOOP = "from cohortsplit.jit import compiled\n{}\n@compiled\ndef {}():\n    return {}\n"
CALL = "from cohortsplit.caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"


@pytest.mark.extended
def test_a_change_to_a_function_that_a_compiled_one_calls_is_compiled_in(tmp_path):
    package, unwanted = tmp_path / "cohortsplit", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(cohortsplit.__file__).parent, package, ignore=unwanted)
    (package / "caller.py").write_text(
        LOOP.format("from cohortsplit.called import inner", "outer", "inner()")
    )
    places = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def result_and_cache_hits(value):
        (package / "called.py").write_text(LOOP.format("", "inner", value))
        os.utime(package / "called.py", (1e9, 1e9))  # Some installers give every file one time.
        words = [sys.executable, "-B", "-c", CALL]
        return subprocess.check_output(words, env=os.environ | places, text=True).split()

    assert [result_and_cache_hits(value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    assert len(list((tmp_path / "cache").rglob("caller.outer*.nbc"))) == 1
