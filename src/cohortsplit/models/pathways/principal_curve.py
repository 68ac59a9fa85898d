"""Hastie and Stuetzle's principal curve, and projection onto a polyline."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cohortsplit.arrays import Floats
from cohortsplit.jit import compiled
from cohortsplit.models.pathways.spline import find_penalty, smooth

_DF = 5.0
_STRETCH = 2.0
# Points nearer than this share of the curve's length count as one when the smoother's df is capped.
_TIE = 1e-6


@dataclass(frozen=True, eq=False)
class PrincipalCurve:
    """The fitted points' projections, their distances along the curve, and their total squared residual."""

    projections: Floats
    positions: Floats
    residual: float
    n_iterations: int

    @property
    def vertices(self) -> Floats:
        """The curve as a polyline."""
        return self.projections[np.argsort(self.positions, kind="stable")]


def fit_principal_curve(
    points: ArrayLike, *, start: ArrayLike | None = None, tolerance: float = 1e-3, max_iterations: int = 10
) -> PrincipalCurve:
    """Smooth each coordinate along the curve and project again, until the residual settles.

    The curve starts as the polyline ``start``, or as the first principal component. It follows R's
    ``princurve::principal_curve``: a spline of 5 degrees of freedom, and ends stretched by two segments.
    """
    points = np.array(points, dtype=float, order="C")
    line = _first_component(points) if start is None else np.array(start, dtype=float, order="C")
    projections, positions, order, residual = _arrange(points, line)
    # princurve takes the first component's residual to be n times what it is, so one iteration never ends it.
    before = residual * len(points) if start is None else residual
    weights, log_penalty, n_iterations = np.ones(len(points)), 0.0, 0
    while n_iterations < max_iterations and positions[order[-1]] > 0:
        gaps = np.diff(positions[order]) / positions[order[-1]]
        df = min(_DF, float(np.count_nonzero(gaps > _TIE)))
        if df < 2:
            break
        log_penalty = find_penalty(gaps, weights, df, log_penalty)
        line = smooth(gaps, weights, points[order], log_penalty)[0]
        projections, positions, order, residual = _arrange(points, line)
        n_iterations += 1
        if abs(before - residual) <= tolerance * before:
            break
        before = residual
    return PrincipalCurve(projections, positions, residual, n_iterations)


def project(points: ArrayLike, vertices: ArrayLike) -> tuple[Floats, Floats]:
    """Each point's nearest point on a polyline, and how far along it that lies, from 0 to 1.

    A point's result does not depend on the other points.
    """
    points, vertices = np.array(points, dtype=float, order="C"), np.array(vertices, dtype=float, order="C")
    projections, places = _nearest(points, vertices)
    along = np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(vertices, axis=0), axis=1))])
    return projections, np.interp(places, np.arange(len(along)), along / (along[-1] or 1.0))


def _first_component(points: Floats) -> Floats:
    centre = points.mean(axis=0)
    direction = np.linalg.svd(points - centre, full_matrices=False)[2][0]
    scores = (points - centre) @ direction
    return centre + np.outer([scores.min(), scores.max()], direction)


def _arrange(points: Floats, line: Floats) -> tuple[Floats, Floats, NDArray[np.intp], float]:
    """Stretch ``line`` in place and project onto it. Positions add up the steps between projections."""
    line[0], line[-1] = line[0] + _STRETCH * (line[0] - line[1]), line[-1] + _STRETCH * (line[-1] - line[-2])
    projections, places = _nearest(points, line)
    order = np.argsort(places, kind="stable")
    positions, residual = _walk(points, projections, order)
    return projections, positions, order, residual


@compiled
def _walk(points: Floats, projections: Floats, order: NDArray[np.intp]) -> tuple[Floats, float]:
    positions = np.zeros(len(order))
    residual = along = 0.0
    last = order[0]
    for i in order:
        along += np.sqrt(_squared_distance(projections, i, projections, last))
        residual += _squared_distance(points, i, projections, i)
        positions[i], last = along, i
    return positions, residual


@compiled
def _squared_distance(first: Floats, i: int, second: Floats, j: int) -> float:
    """Between two rows. Four running sums let the processor overlap the additions."""
    width = first.shape[1]
    s0 = s1 = s2 = s3 = 0.0
    for quad in range(width // 4):
        d = 4 * quad
        s0 += (first[i, d] - second[j, d]) ** 2
        s1 += (first[i, d + 1] - second[j, d + 1]) ** 2
        s2 += (first[i, d + 2] - second[j, d + 2]) ** 2
        s3 += (first[i, d + 3] - second[j, d + 3]) ** 2
    for d in range(width - width % 4, width):
        s0 += (first[i, d] - second[j, d]) ** 2
    return (s0 + s1) + (s2 + s3)


@compiled
def _to_chord(to_start: float, to_end: float, chord: float) -> float:
    """A point's distance from a segment, given the three squared sides of their triangle."""
    reach = (to_start - to_end + chord) / 2
    if reach <= 0:
        return np.sqrt(to_start)
    if reach >= chord:
        return np.sqrt(to_end)
    return np.sqrt(max(to_start - reach * reach / chord, 0.0))


@compiled
def _halve(vertices: Floats) -> tuple[NDArray[np.int64], Floats, Floats]:
    """Halve the polyline down to its segments.

    For each piece: its first vertex, last vertex and first half (the second comes next); its chord's
    squared length; and a bound on how far it strays from that chord.
    """
    count = 2 * len(vertices) - 3
    pieces, chords, strays = np.zeros((count, 3), np.int64), np.zeros(count), np.zeros(count)
    pieces[0, 1], free = len(vertices) - 1, 1
    for piece in range(count):
        first, last = pieces[piece, 0], pieces[piece, 1]
        chords[piece] = _squared_distance(vertices, first, vertices, last)
        if last - first > 1:
            pieces[piece, 2] = free
            pieces[free, 0], pieces[free + 1, 1] = first, last
            pieces[free, 1] = pieces[free + 1, 0] = (first + last) // 2
            free += 2
    for piece in range(count - 1, -1, -1):
        half = pieces[piece, 2]
        if half:
            bend = _to_chord(chords[half], chords[half + 1], chords[piece])
            strays[piece] = bend + max(strays[half], strays[half + 1])
    return pieces, chords, strays


@compiled
def _nearest(points: Floats, vertices: Floats) -> tuple[Floats, Floats]:
    """Each point's projection, and its place: the segment's number plus the fraction along it.

    A piece is searched only if it could hold a nearer point than the best so far, which takes about
    log(n_vertices) distances for each point and finds what trying every segment would.
    """
    pieces, chords, strays = _halve(vertices)
    projections, places = np.zeros(points.shape), np.zeros(len(points))
    waiting, known = np.zeros(64, np.int64), np.zeros((64, 3))
    for i in range(len(points)):
        waiting[0], known[0, 0] = 0, -1.0
        known[0, 1] = _squared_distance(points, i, vertices, pieces[0, 0])
        known[0, 2] = _squared_distance(points, i, vertices, pieces[0, 1])
        best, segment, top = np.inf, 0, 0
        while top >= 0:
            piece, bound, to_start, to_end = waiting[top], known[top, 0], known[top, 1], known[top, 2]
            top -= 1
            half = pieces[piece, 2]
            if bound > best:
                continue
            if not half:
                if bound < best or pieces[piece, 0] < segment:
                    best, segment = bound, pieces[piece, 0]
                continue
            to_middle = _squared_distance(points, i, vertices, pieces[half, 1])
            early = _to_chord(to_start, to_middle, chords[half]) - strays[half]
            late = _to_chord(to_middle, to_end, chords[half + 1]) - strays[half + 1]
            # The more promising half goes on top.
            a, b = (top + 2, top + 1) if early <= late else (top + 1, top + 2)
            waiting[a], known[a, 0], known[a, 1], known[a, 2] = half, early, to_start, to_middle
            waiting[b], known[b, 0], known[b, 1], known[b, 2] = half + 1, late, to_middle, to_end
            top += 2
        reach = chord = 0.0
        for d in range(points.shape[1]):
            step = vertices[segment + 1, d] - vertices[segment, d]
            reach += (points[i, d] - vertices[segment, d]) * step
            chord += step * step
        fraction = min(max(reach / chord, 0.0), 1.0) if chord > 0 else 0.0
        places[i] = segment + fraction
        for d in range(points.shape[1]):
            projections[i, d] = (1 - fraction) * vertices[segment, d] + fraction * vertices[segment + 1, d]
    return projections, places
