"""What the blend is held against, for two classes. These take minutes, and do not depend on the blend."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.blend.tasks import Simulated, Task, draws
from benchmarks.harness import remembered
from cohortsplit.evaluation.final_models import train_models
from cohortsplit.evaluation.recipe import Recipe

SIX = ["ccp", "nsc", "svm", "forest", "gp", "enet"]


@remembered
def best_of_six(task: Task | Simulated, draw: int) -> dict[str, float]:
    """The true AUC of each, and of the one that `--primary best` takes among them."""
    X, y, _ = task.load()
    train, test = list(draws(task, y, draw + 1))[draw]
    trained = train_models(Recipe().work(X[train], y[train], SIX), rng=draw)
    true = {name: roc_auc_score(y[test], trained[name].model.predict_proba(X[test])[:, 1]) for name in SIX}
    return true | {"best of six": true[max(SIX, key=lambda name: trained[name].cv.auc.estimate)]}


@remembered(ignore=["rscript"])
def glmnet(task: Task | Simulated, n_draws: int, rscript: str) -> dict[str, list[float]]:
    """The true AUC in each draw, at `lambda.min`."""
    X, y, _ = task.load()
    drawn, alphas = list(draws(task, y, n_draws)), (0.5, 1)
    given = {"shape": X.shape, "y": y, "train": [train for train, _ in drawn], "alphas": alphas}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.ascontiguousarray(X).tofile(folder / "x.bin")
        (folder / "task.json").write_text(json.dumps(given, default=np.ndarray.tolist))
        subprocess.run([rscript, Path(__file__).with_suffix(".R"), folder], check=True)
        scores = np.array(json.loads((folder / "result.json").read_text()))
    return {
        f"cv.glmnet, alpha {alpha}": [
            roc_auc_score(y[test], row[test]) for row, (_, test) in zip(own, drawn, strict=True)
        ]
        for alpha, own in zip(alphas, scores, strict=True)
    }
