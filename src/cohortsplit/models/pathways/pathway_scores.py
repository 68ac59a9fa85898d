"""Pathifier's deregulation scores (Drier, Sheffer and Domany 2013), with curves that score new samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cohortsplit.arrays import Floats
from cohortsplit.jit import compiled
from cohortsplit.models.pathways.principal_curve import PrincipalCurve, fit_principal_curve, project

Integers = NDArray[np.int64]

MIN_GENES = 3
_MIN_COMPONENTS = 3


class PathwayCurves(NamedTuple):
    """The curves of several gene sets as flat arrays, one set after another.

    Attributes
    ----------
    sets : int array of shape (n_curves,)
        The position of each curve's gene set among those given. Sets with no curve are absent.
    shapes : int array of shape (n_curves, 3)
        Each curve's numbers of genes, components and vertices.
    columns, centres : arrays with an entry for each gene of each curve
        The gene's column in the matrix, and its training mean.
    loadings, vertices : float arrays
        Each curve's genes x components and vertices x components matrices, row by row.
    """

    sets: Integers
    shapes: Integers
    columns: Integers
    centres: Floats
    loadings: Floats
    vertices: Floats

    def take(self, curves: ArrayLike) -> "PathwayCurves":
        """Only the curves at these positions, in this order."""
        parts, chosen = _unpack(self), np.asarray(curves, dtype=np.int64)
        return _pack(self.sets[chosen], [parts[i] for i in chosen])


class _Part(NamedTuple):
    columns: Integers
    centres: Floats
    loadings: Floats
    vertices: Floats


@dataclass(frozen=True, eq=False)
class PathwayFit:
    """One set's curve. ``(values[:, genes] - centres) @ loadings`` is the space in which it lies."""

    genes: Integers
    centres: Floats
    loadings: Floats
    curve: PrincipalCurve


def fit_pathway(values: Floats, reference: NDArray[np.bool_], *, min_std: float = 0.4) -> PathwayFit | None:
    """Fit the curve of one set's samples x genes matrix. None if too few genes or components vary."""
    genes = np.flatnonzero(np.ptp(values, axis=0) > 0)
    if len(genes) < MIN_GENES:
        return None
    values = values[:, genes]
    centres = values.mean(axis=0)
    spread = values[reference].std(axis=0, ddof=1) if reference.sum() > 1 else np.zeros(len(genes))
    scales = np.maximum(spread, min_std)
    scales = np.where(scales > 0, scales, values.std(axis=0, ddof=1))
    z = (values - centres) / scales
    axes = _components(z)
    if axes is None:
        return None
    points = z @ axes
    start = None
    if reference.any() and not reference.all():
        start = [points[reference].mean(axis=0), points[~reference].mean(axis=0)]
    curve = fit_principal_curve(points, start=start, tolerance=5e-4, max_iterations=200)
    return PathwayFit(genes, centres, axes / scales[:, None], curve) if curve.positions.any() else None


def fit_pathway_curves(
    X: Floats,
    sets: Sequence[ArrayLike],
    reference: ArrayLike,
    *,
    min_exp: float | None = None,
    min_std: float = 0.4,
) -> PathwayCurves:
    """Fit a principal curve to each gene set, running from the reference samples to the others.

    Parameters
    ----------
    X : array of shape (n_samples, n_genes)
        The training samples' expression, on a log scale.
    sets : sequence of int arrays
        Each set's columns. A set with fewer than three genes or components that vary gets no curve.
    reference : bool array of shape (n_samples,)
        The samples that stand for the normal state.
    min_exp, min_std : float
        Floors on expression and on a gene's standard deviation among the references. The R package's
        4 and 0.4 assume log2 array intensities. Give `score_pathways` the same ``min_exp``.
    """
    reference = np.asarray(reference, dtype=bool)
    kept, parts = [], []
    for position, members in enumerate(sets):
        columns = np.asarray(members, dtype=np.int64)
        fit = fit_pathway(_floored(X, columns, min_exp), reference, min_std=min_std)
        if fit is not None:
            kept.append(position)
            parts.append(_Part(columns[fit.genes], fit.centres, fit.loadings, fit.curve.vertices))
    return _pack(kept, parts)


def score_pathways(X: Floats, curves: PathwayCurves, *, min_exp: float | None = None) -> Floats:
    """How far along each curve each sample lies, from 0 to 1, with shape (n_samples, n_curves).

    A sample's scores are the same to the last bit in any batch. Only ``curves.columns`` of X are read.
    """
    scores = np.empty((len(X), len(curves.sets)))
    for j, part in enumerate(_unpack(curves)):
        centred = np.ascontiguousarray(_floored(X, part.columns, min_exp) - part.centres)
        scores[:, j] = project(_multiply_rows(centred, part.loadings.copy()), part.vertices)[1]
    # Samples beyond a curve's end are tied, and rounding error should not put them in an order.
    return scores.round(12)


def _floored(X: Floats, columns: Integers, min_exp: float | None) -> Floats:
    values = np.asarray(X[:, columns], dtype=float)
    return values if min_exp is None else np.maximum(values, min_exp)


def _components(z: Floats) -> Floats | None:
    """The leading principal axes of centred data, as many as Pathifier keeps."""
    n_samples, n_genes = z.shape
    wide = n_genes > n_samples
    squares, vectors = np.linalg.eigh(z @ z.T if wide else z.T @ z)
    squares, vectors = np.maximum(squares[::-1], 0), vectors[:, ::-1]
    sd = np.sqrt(squares / (n_samples - 1))
    count = int(min(max(np.sum(sd > 1.1), 4), n_genes, 0.75 * n_samples, np.sum(sd > 0.25)))
    if count < _MIN_COMPONENTS:
        return None
    return z.T @ vectors[:, :count] / np.sqrt(squares[:count]) if wide else vectors[:, :count].copy()


@compiled
def _multiply_rows(rows: Floats, matrix: Floats) -> Floats:
    """``rows @ matrix``, summed in a fixed order. BLAS picks its order by the number of rows."""
    product = np.zeros((len(rows), matrix.shape[1]))
    for i in range(len(rows)):
        for j in range(len(matrix)):
            value = rows[i, j]
            for k in range(matrix.shape[1]):
                product[i, k] += value * matrix[j, k]
    return product


def _pack(sets: ArrayLike, parts: Sequence[_Part]) -> PathwayCurves:
    def flat(field: str, dtype: type) -> NDArray[Any]:
        return np.concatenate([np.empty(0, dtype), *(getattr(part, field).ravel() for part in parts)])

    shapes = [(*part.loadings.shape, len(part.vertices)) for part in parts]
    return PathwayCurves(
        np.asarray(sets, dtype=np.int64),
        np.array(shapes, dtype=np.int64).reshape(-1, 3),
        flat("columns", np.int64),
        flat("centres", float),
        flat("loadings", float),
        flat("vertices", float),
    )


def _unpack(curves: PathwayCurves) -> list[_Part]:
    n_genes, n_components, n_vertices = curves.shapes.T
    columns = np.split(curves.columns, np.cumsum(n_genes))
    centres = np.split(curves.centres, np.cumsum(n_genes))
    loadings = np.split(curves.loadings, np.cumsum(n_genes * n_components))
    vertices = np.split(curves.vertices, np.cumsum(n_vertices * n_components))
    return [
        _Part(columns[i], centres[i], loadings[i].reshape(-1, width), vertices[i].reshape(-1, width))
        for i, width in enumerate(n_components)
    ]
