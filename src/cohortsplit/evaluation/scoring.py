"""Test-set metrics from predictions and labels."""

from typing import Any

from cohortsplit.outcomes.kinds import recognised_kind


def score_predictions(
    y: Any,
    probability: Any,
    *,
    predicted: Any = None,
    groups: Any = None,
    prevalence: float | None = None,
    positive: Any = None,
    horizon: float | None = None,
    training_mean: float | None = None,
) -> Any:
    """Score a model's predictions on a test set, with 95% intervals.

    Series are matched by their index. Scores that are worse than chance give an AUC under 0.5.

    Parameters
    ----------
    y : array or Series of shape (n_samples,)
        The true classes. For survival, a data frame of ``event`` and ``time``, or a structured array.
        For a continuous outcome, floating-point numbers.
    probability : array or Series of shape (n_samples,)
        The probability of the positive class. For several classes, a column for each, in sorted order or
        named after it. For survival, a risk score: higher is worse. For a continuous outcome, its
        predicted value.
    predicted : array or Series of shape (n_samples,), optional
        The classifier's own calls, in ``y``'s terms. The default is the likeliest class. For
        survival, risk groups (``"high"`` or ``"low"``) that were fixed beforehand.
    groups : array or Series of shape (n_samples,), optional
        Each sample's patient. The intervals then allow for several samples of one patient.
    prevalence : float, optional
        Also give PPV and NPV for a population with this share of positives.
    positive : optional
        The positive class. It is 1 or True if ``y`` is coded so. Otherwise the default is the class that
        sorts last, as in scikit-learn, and the result's warnings say so.
    horizon : float, optional
        Survival: the time of the AUC and of Uno's C. The default is a round one that enough samples reach.
    training_mean : float, optional
        A continuous outcome: the mean that R² is measured against. The default is that of ``y``.

    Returns
    -------
    Score, ClassesScore, SurvivalScore or ContinuousScore

    Notes
    -----
    The intervals are described in the manual, under the methods of evaluation and of survival.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44:837. Obuchowski (1997), Biometrics 53:567.
    Newcombe (2006), Statistics in Medicine 25:559.

    Examples
    --------
    >>> score = score_predictions([1, 1, 1, 0, 0], [0.9, 0.8, 0.3, 0.4, 0.1])
    >>> score.sensitivity
    0.667 (95% CI 0.094 to 0.992)
    >>> score.confusion
    Confusion(tp=2, fp=0, tn=2, fn=1)
    """
    options = {"predicted": predicted, "groups": groups, "prevalence": prevalence, "positive": positive}
    kind = recognised_kind(y, probability)
    kind.refuse_others(options)
    return kind.score_given(y, probability, **options, horizon=horizon, training_mean=training_mean)
