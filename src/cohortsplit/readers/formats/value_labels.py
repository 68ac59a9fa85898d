"""The value labels of SPSS, Stata and R's haven: the levels of a category, or remarks on a few numbers."""

import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import pandas as pd

from cohortsplit.readers.text.cells import NO_ANSWER, as_text, fold, is_missing

_NOT_MEASURED = re.compile(r"\b(not|unknown|missing|refused|declined|don.?t|no (answer|data|information))\b")


def with_labels(values: Iterable[Any], labels: Mapping[Any, str]) -> list[Any]:
    """Each code's label. In a column that is mostly plain numbers, a labelled measurement stays a number."""
    values = list(values)
    seen = {value for value in values if not pd.isna(value)}
    named = {code: label for code, label in labels.items() if code in seen and label != as_text(code)}
    plain = seen - named.keys()
    if len(plain) > len(named) and all(isinstance(value, Real) for value in seen):
        named = {code: label for code, label in named.items() if not _is_measured(code, label, plain)}
    return [named.get(value, value) for value in values]


def _is_measured(code: float, label: str, plain: set[float]) -> bool:
    """0 for "None" and 90 for "90 or older" are measurements. 999, -1 and "not recorded" are not."""
    words, low, high = fold(label), min(plain), max(plain)
    if code == 0 and re.match(r"(none|no|zero|never|nil)\b", words) and not _NOT_MEASURED.search(words):
        return True
    if is_missing(words) or words in NO_ANSWER or _NOT_MEASURED.search(words):
        return False
    if low < code < high or re.search(rf"(?<![\d.]){re.escape(as_text(code))}(?!\d)", words):
        return True
    return code >= 0 and low - 1 <= code <= high + 1 and not re.fullmatch("9+", as_text(code))
