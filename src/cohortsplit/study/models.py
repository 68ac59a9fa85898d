"""Fitted models as JSON and plain arrays, which any later release opens without running stored code."""

import io
import json
import warnings
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from cohortsplit import __version__
from cohortsplit.classifiers.catalogue import CLASSIFIERS
from cohortsplit.errors import CohortWarning, InputError, Notice, counted, name_some
from cohortsplit.features.transforms import ExpressionTransformer
from cohortsplit.results import plain
from cohortsplit.study.formats import Record, digest, json_file, parse_record
from cohortsplit.study.scale import TrainingScale

_RECORD, _ARRAYS = "model.json", "arrays.npz"

# Gene sets are only needed to fit. A fitted model holds the genes that it took from them.
_UNSAVED_PARAMETERS = ("gene_sets", "gene_map")


@dataclass(frozen=True, eq=False, repr=False)
class SavedModel:
    """A fitted classifier with its transforms. It takes expression as it was read, and finds genes by name.

    Attributes
    ----------
    name : str
        The classifier, such as ``"nsc"``.
    positive, negative : str
        The two classes' names.
    primary : bool
        Whether it is its study's primary classifier.
    n_train : int
        How many samples it was fitted on.
    """

    name: str
    positive: str
    negative: str
    primary: bool
    n_train: int
    _pipeline: Pipeline
    _features: pd.Index
    _scale: TrainingScale

    @classmethod
    def _of(cls, name: str, pipeline: Pipeline, X_train: pd.DataFrame, **labels: Any) -> "SavedModel":
        scale = TrainingScale.measure(X_train, pipeline[0])
        return cls(
            name, **labels, n_train=len(X_train), _pipeline=pipeline, _features=X_train.columns, _scale=scale
        )

    @property
    def genes(self) -> list[str]:
        """The genes that new data must have: all of them after median-centring or log-CPM, else the panel."""
        needs_all = self._pipeline[0].needs_all_genes
        return list(self._features if needs_all else self._features[self._pipeline[-1].support_])

    def predict_proba(self, X: pd.DataFrame | pd.Series) -> NDArray[np.float64]:
        """Each sample's probability of the negative and of the positive class, shape (n_samples, 2).

        ``X`` is a frame of samples by genes, or one sample as a series. Data that look to be on another
        scale than the training set raise a `CohortWarning`.
        """
        probability, notice = self._apply(X)
        if notice:
            warnings.warn(notice.message, CohortWarning, stacklevel=2)
        return np.column_stack([1 - probability, probability])

    def predict(self, X: pd.DataFrame | pd.Series) -> NDArray[np.str_]:
        """Each sample's class by name."""
        return np.where(self.predict_proba(X)[:, 1] > 0.5, self.positive, self.negative)

    def __repr__(self) -> str:
        return (
            f"SavedModel({self.name}: {self.positive!r} against {self.negative!r}, "
            f"fitted on {counted(self.n_train, 'sample')}, needs {counted(len(self.genes), 'gene')})"
        )

    def _apply(self, X: pd.DataFrame | pd.Series) -> tuple[NDArray[np.float64], Notice | None]:
        known = self._known_genes(X)
        needed = self._features.isin(self.genes)
        # Predictions do not depend on the other genes, which get a value that every transform accepts.
        filled = pd.DataFrame(
            np.where(needed, known.to_numpy(), 1.0), known.index, self._features, copy=False
        )
        probability = self._pipeline.predict_proba(filled)[:, 1]
        return probability, self._scale.mismatch(known, self._pipeline[0])

    def _known_genes(self, X: pd.DataFrame | pd.Series) -> pd.DataFrame:
        """``X`` with the training set's columns, in their order. Genes that it lacks and may lack are NaN."""
        if isinstance(X, pd.Series):
            X = X.to_frame().T
        if not isinstance(X, pd.DataFrame):
            raise InputError(
                "Genes are matched by name, and an array has none.\nGive a data frame of samples by genes."
            )
        X = X.set_axis(X.columns.astype(str), axis=1)
        X = X.loc[:, X.columns.isin(self._features)]
        if len(repeated := X.columns[X.columns.duplicated()].unique()):
            raise InputError(
                f"The data hold {name_some(repeated)} more than once.\nKeep one column for each gene."
            )
        genes = pd.Index(self.genes)
        if len(absent := genes.difference(X.columns, sort=False)):
            why = (
                " Its median-centring or log-CPM depends on all genes."
                if self._pipeline[0].needs_all_genes
                else ""
            )
            raise InputError(
                f"The data lack {len(absent):,} of the {counted(len(genes), 'gene')} that the {self.name} "
                f"model needs: {name_some(absent)}.{why}\n"
                "Give a matrix that has them, under the same names."
            )
        try:
            return X.reindex(columns=self._features).astype(np.float64)
        except ValueError as error:
            raise InputError(f"Expression must be numbers ({error}).\nMend that value.") from None


def model_files(model: SavedModel, folder: str) -> dict[str, bytes]:
    """The model's two files, by their names under ``folder``."""
    arrays: dict[str, Any] = {"scale.mean": model._scale.mean, "scale.sd": model._scale.sd}
    record = {
        "classifier": model.name,
        "positive": model.positive,
        "negative": model.negative,
        "primary": model.primary,
        "n_train": model.n_train,
        "written_by": f"cohortsplit {__version__}",
        "scale": model._scale.limits,
        **{step: _take_apart(estimator, step, arrays) for step, estimator in model._pipeline.steps},
        "features": list(model._features),
    }
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    record["sha256"] = _checksum(plain(record), packed.getvalue())
    return {f"{folder}/{_RECORD}": json_file(record), f"{folder}/{_ARRAYS}": packed.getvalue()}


def load_model(path: str | PathLike[str]) -> SavedModel:
    """Open a saved model.

    Parameters
    ----------
    path : path
        One model's folder, such as ``study/models/nsc``. ``study/models`` gives the primary model.

    Returns
    -------
    SavedModel
        With ``predict_proba(X)``, ``predict(X)`` and ``genes``.

    Examples
    --------
    >>> model = cs.load_model("study/models/nsc")  # doctest: +SKIP
    >>> model.predict_proba(new_patients)[:, 1]  # doctest: +SKIP
    """
    models = load_models(Path(path).expanduser())
    if len(chosen := [model for model in models if model.primary or len(models) == 1]) != 1:
        raise InputError(
            f"{path} holds several models, and not exactly one is primary.\n"
            f"Name the folder of one: {name_some((model.name for model in models), limit=7)}."
        )
    return chosen[0]


def load_models(path: Path) -> list[SavedModel]:
    """Every model in a model's folder, a folder of those, or a study."""
    if (path / "models").is_dir():
        path = path / "models"
    folders = sorted(
        {file.parent for name in (_RECORD, _ARRAYS) for file in (*path.glob(name), *path.glob(f"*/{name}"))}
    )
    if not folders:
        raise InputError(
            f"There is no saved model in {path}.\n"
            "Run `cohortsplit train` first, or name a models folder with --models."
        )
    return sorted(map(_load, folders), key=lambda model: list(CLASSIFIERS).index(model.name))


def _load(folder: Path) -> SavedModel:
    advice = "Restore the folder from a copy, or train the model again."
    try:
        record = parse_record((folder / _RECORD).read_bytes(), folder / _RECORD)
        packed = (folder / _ARRAYS).read_bytes()
    except OSError as error:
        raise InputError(
            f"The model in {folder} is damaged: {error.filename} cannot be read.\n{advice}"
        ) from None
    del record["format"]
    if record.pop("sha256", None) != _checksum(record, packed):
        raise InputError(
            f"The model in {folder} is damaged: its files do not match their checksum.\n{advice}"
        )
    if record["classifier"] not in CLASSIFIERS:
        raise InputError(
            f"The model in {folder} is a '{record['classifier']}', which this release does not know.\n"
            "Upgrade cohortsplit to open it."
        )
    with np.load(io.BytesIO(packed), allow_pickle=False) as stored:
        arrays = dict(stored)
    kinds = {"transform": ExpressionTransformer, "classify": CLASSIFIERS[record["classifier"]].estimator}
    return SavedModel(
        record["classifier"],
        **{key: record[key] for key in ("positive", "negative", "primary", "n_train")},
        _pipeline=Pipeline(
            [(step, _put_together(kind, step, record, arrays)) for step, kind in kinds.items()]
        ),
        _features=pd.Index(record["features"]),
        _scale=TrainingScale(arrays["scale.mean"], arrays["scale.sd"], record["scale"]),
    )


def _checksum(record: Record, packed: bytes) -> str:
    """Covers the record's content rather than its text, so that changed line endings do no harm."""
    return digest(json.dumps(record, sort_keys=True).encode() + packed)


def _take_apart(estimator: Any, step: str, arrays: dict[str, Any]) -> Record:
    """The estimator's JSON part. Its arrays are added to ``arrays``."""
    fitted = {name: getattr(estimator, name) for name in estimator._saved}
    arrays |= {f"{step}.{name}": value for name, value in fitted.items() if isinstance(value, np.ndarray)}
    return {
        "parameters": {k: v for k, v in estimator.get_params().items() if k not in _UNSAVED_PARAMETERS},
        "fitted": {name: value for name, value in fitted.items() if not isinstance(value, np.ndarray)},
    }


def _put_together(kind: Any, step: str, record: Record, arrays: dict[str, Any]) -> Any:
    estimator = kind(**record[step]["parameters"])
    fitted = record[step]["fitted"]
    for name in kind._saved:
        setattr(estimator, name, fitted[name] if name in fitted else arrays[f"{step}.{name}"])
    estimator.feature_names_in_ = np.array(record["features"], dtype=object)
    estimator.n_features_in_ = len(record["features"])
    if step == "classify":
        estimator.classes_ = np.array([0, 1])
    return estimator
