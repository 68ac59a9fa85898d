"""What supervised principal components are, whatever the outcome."""

import numpy as np
from scipy.linalg import eigh

from cohortsplit.arrays import Floats

PANEL_SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 400)


def first_loadings(centred: Floats, n_components: int) -> Floats:
    """The weights that give the first components, each with a variance of 1. The largest is last."""
    wide = centred.shape[1] > len(centred)
    product = centred @ centred.T if wide else centred.T @ centred
    wanted = max(len(product) - n_components, 0), len(product) - 1
    squares, vectors = eigh(product, subset_by_index=wanted, overwrite_a=True, check_finite=False)
    real = squares > 1e-10 * squares.max()
    squares, vectors = squares[real], vectors[:, real]
    return (centred.T @ vectors / squares if wide else vectors / np.sqrt(squares)) * np.sqrt(len(centred))
