"""Read a report as its reader does, and work its numbers out again by other means."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cohortsplit as cs
from tests.studies import record


class Report:
    """The page's text, a line for each paragraph or row, and its tables."""

    def __init__(self, folder):
        self.folder = folder
        self.markup = (folder / "report.html").read_text(encoding="utf-8")
        self.text = _text(self.markup.partition("<body>")[2])

    @property
    def prose(self):
        """The text outside tables."""
        return _text(re.sub(r"<table.*?</table>", "", self.markup.partition("<body>")[2], flags=re.S))

    def section(self, anchor):
        return _text(re.search(f'<section id="{anchor}">(.*?)</section>', self.markup, re.S)[1])

    def classed(self, name):
        """The text of every paragraph or row of a CSS class."""
        pattern = rf'<(p|tr) class="[^"]*\b{name}\b[^"]*"[^>]*>(.*?)</\1>'
        return "\n".join(_text(inner) for _, inner in re.findall(pattern, self.markup, re.S))

    def table(self, name, *index):
        path = self.folder / "report_files" / f"{name}.csv"
        rows = pd.read_csv(path, keep_default_na=False, na_values=[""])
        return rows.set_index(list(index)) if index else rows


def _text(markup):
    lines = re.split(r"</(?:p|tr|li|h\d|div|figcaption|summary)>", markup)
    plain = (" ".join(html.unescape(re.sub(r"<[^>]*>", " ", line)).split()) for line in lines)
    return "\n".join(filter(None, plain))


def says(text, *parts):
    """Whether one sentence or row holds these whole words and numbers, in this order."""
    whole = (rf"(?<![\w.+-]){re.escape(str(part))}(?!\w|\.\d)" for part in parts)
    return bool(re.search(r"(?:(?!\. ).)*?".join(whole), text))


def redrawn(folder, name, changes):
    """The report once a stored record has new values at paths such as ``classifiers/ccp/auc``."""
    stored = record(folder, name)
    for path, value in changes.items():
        *parents, last = path.split("/")
        parent = stored
        for key in parents:
            parent = parent[key]
        assert last in parent
        parent[last] = value
    (folder / f"{name}.json").write_text(json.dumps(stored))
    cs.Study(folder).report()
    return Report(folder)


def limits(estimate, low, high):
    return {"estimate": estimate, "low": low, "high": high}


def triple(estimate):
    return [estimate[key] for key in ("estimate", "low", "high")]


def cells(row, title):
    """An estimate and its limits, from a row of a table."""
    return [row[title], row[f"{title} low"], row[f"{title} high"]]


def shown(numbers, spec=".2f"):
    return [format(number, spec) for number in numbers]


def rounded(expected, digits=2):
    """Equal to a table's cell, or cells, if they are these numbers rounded to so many decimals."""
    return pytest.approx(expected, rel=0, abs=0.5 * 10**-digits + 1e-12)


def _wins(y, score):
    y, score = np.asarray(y, bool), np.asarray(score)
    return (np.sign(score[y][:, None] - score[~y]) + 1) / 2


def _delong_se(wins):
    return np.sqrt(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))


def auc(y, score):
    """The share of pairs in the right order."""
    return _wins(y, score).mean()


def auc_difference(y, first, second):
    """The difference, and its paired DeLong p-value."""
    wins = _wins(y, first) - _wins(y, second)
    return wins.mean(), 2 * stats.norm.sf(abs(wins.mean()) / _delong_se(wins))


def share(hits):
    """A proportion with its Clopper-Pearson limits."""
    return [np.mean(hits), *stats.binomtest(int(np.sum(hits)), len(hits)).proportion_ci()]


def proportions(y, called):
    right = y == called
    among = {"Sensitivity": y, "Specificity": ~y, "Accuracy": y | ~y, "PPV": called, "NPV": ~called}
    return {title: share(right[members]) for title, members in among.items()}
