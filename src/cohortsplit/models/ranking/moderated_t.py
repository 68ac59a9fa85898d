"""The moderated t and F statistics (Smyth 2004), and the ranking of genes by them."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, digamma, fdtrc, stdtrit, zeta

from cohortsplit.arrays import Floats, Ints
from cohortsplit.models.ranking.moments import Moments


@dataclass(frozen=True, eq=False)
class ModeratedT:
    """Each gene's t, its degrees of freedom, and the prior that the variances were drawn toward."""

    t: Floats
    df: float
    prior_df: float
    prior_variance: float


@dataclass(frozen=True, eq=False)
class ModeratedF:
    """Each gene's F for a difference between any of the classes, with its two degrees of freedom."""

    f: Floats
    df: int
    residual_df: float

    def p_of(self, f: Any) -> Any:
        return (
            chdtrc(self.df, self.df * f)
            if np.isinf(self.residual_df)
            else fdtrc(self.df, self.residual_df, f)
        )


def moderated_t(moments: Moments, genes: Ints) -> ModeratedT:
    """Test these genes, which also are the ones that the prior is estimated from."""
    sd, prior_df, prior_variance = _moderated_sd(moments, genes)
    t = moments.difference[genes] / (sd * np.sqrt((1 / moments.counts).sum()))
    return ModeratedT(t, min(moments.df + prior_df, len(genes) * moments.df), prior_df, prior_variance)


def moderated_f(moments: Moments, genes: Ints) -> ModeratedF:
    """Test these genes, which also are the ones that the prior is estimated from."""
    sd, prior_df, _ = _moderated_sd(moments, genes)
    df = len(moments.counts) - 1
    f = moments.between[genes] / (df * sd**2)
    return ModeratedF(f, df, moments.df + prior_df)


def _moderated_sd(moments: Moments, genes: Ints) -> tuple[Floats, float, float]:
    """Each gene's sd, drawn toward a prior, and that prior's degrees of freedom and variance."""
    variance, df = moments.variance[genes], moments.df
    prior_df, prior_variance = _prior(variance, df)
    weight = df / (df + prior_df)
    posterior = weight * variance + (1 - weight) * prior_variance
    # Only a lone gene can be left with no variance: it has no others to borrow from.
    return np.where(posterior > 0, np.sqrt(posterior), moments.sd[genes]), prior_df, prior_variance


def _prior(variance: Floats, df: int) -> tuple[float, float]:
    """Match the mean and variance of the log variances to those of a scaled F distribution."""
    if len(variance) < 2:
        return 0.0, 0.0
    floored = np.maximum(variance, 1e-5 * (np.median(variance) or 1.0))
    logs = np.log(floored) - digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - zeta(2, df / 2)
    if excess <= 0:
        return np.inf, float(floored.mean())
    # Trigamma is zeta(2, u), and lies between 1/u and 1/u + 1/u^2, which brackets the root.
    half_df = brentq(lambda u: zeta(2, u) - excess, 0.5 / excess, 2 / excess + 2, xtol=1e-14)
    return 2 * half_df, float(np.exp(logs.mean() + digamma(half_df) - np.log(half_df)))


def rank_genes(moments: Moments, *, alpha: float | None = None) -> Ints:
    """The genes that vary, by falling moderated ``|t|``, or moderated F for more than two classes.

    With ``alpha``, only those with a lower p, or else the best one. Constant genes are left out first,
    because even one distorts the prior.
    """
    genes = np.flatnonzero(moments.varies)
    if len(moments.counts) > 2:
        overall = moderated_f(moments, genes)
        ranked = genes[falling(overall.f)]
        if alpha is None:
            return ranked
        return ranked[: max(bisect_left(np.sort(overall.f)[::-1], alpha, key=overall.p_of), 1)]
    test = moderated_t(moments, genes)
    size = np.abs(test.t)
    ranked = genes[falling(size)]
    if alpha is None:
        return ranked
    return ranked[: max(np.count_nonzero(size > -stdtrit(test.df, alpha / 2)), 1)]


def falling(merit: Floats) -> Ints:
    """Best first, and NaN last. Ties keep their order, as under a stable sort, which is far slower."""
    keys = np.fmin(-merit, np.inf)
    order = np.argsort(keys)
    keys = keys[order]
    if (rises := keys[1:] > keys[:-1]).all():
        return order
    return np.sort(np.r_[0, np.cumsum(rises)] * len(order) + order) % len(order)
