"""What a quick command must not wait for."""

import os
import subprocess
import sys

import pytest

from tests.studies import small_cohort


@pytest.mark.extended
def test_a_compiled_loop_comes_from_the_cache_without_the_compiler(tmp_path):
    script = (
        "import sys, numpy as np; from cohortsplit.jit import aligned_zeros as f;"
        "print(f(2, 3, np.dtype('f4')).shape, len(f.stats.cache_hits), 'numba.np.linalg' in sys.modules)"
    )
    cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    printed = [subprocess.check_output([sys.executable, "-c", script], text=True, env=cache) for _ in "12"]

    assert printed == ["(2, 3) 0 True\n", "(2, 3) 1 False\n"]


@pytest.mark.extended
def test_a_split_loads_neither_scikit_learn_nor_scipys_slow_parts(tmp_path):
    """In modules that a split loads, write ``import scipy`` and ``scipy.stats.x``, which loads on use."""
    small_cohort()[0].to_csv(tmp_path / "s.csv")
    script = (
        "import sys; from cohortsplit.cli import main;"
        "main('split --samples s.csv --outcome relapse --positive yes --balance er,age'.split());"
        "slow = {'sklearn', 'scipy.stats', 'scipy.optimize', 'scipy.interpolate'};"
        "sys.exit(' '.join(slow & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)

    assert (done.returncode, done.stderr) == (0, "")
