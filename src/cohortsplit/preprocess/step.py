"""What a step that prepares a matrix must know. `registry` lists the steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd

from cohortsplit.arrays import Flags, Floats, Ints
from cohortsplit.data.expression import Expression
from cohortsplit.saved_state import Layout

Cite = Callable[[str], str]
Sheet: TypeAlias = pd.DataFrame | None


@dataclass
class Step:
    """A dataclass of parameters. What `fit` learns is listed in ``_saved``, which is all that saving needs.

    ``samples`` has the step's `columns` of the sample sheet, with a row for each row of ``X``.
    """

    tag: ClassVar[str]  # its name in saved models
    noun: ClassVar[str] = "normalisation"  # for a message on the genes that it needs
    learns: ClassVar[bool] = False  # whether a sample's values depend on the training samples
    needs_all_genes: ClassVar[bool] = False
    most_absent: ClassVar[float] = 0.0  # the share of the genes that it needs which it can do without
    expects_absent: ClassVar[bool] = False  # whether it does so without --missing-genes
    keeps_order: ClassVar[bool] = False  # whether it never reverses the order of two genes in a sample
    ignores_units: ClassVar[bool] = False  # whether it passes on, as they are, the genes that it keeps
    fills_gaps: ClassVar[bool] = False
    # It corrects the training lab's batches: it is fitted beside the outcome, and does without its columns.
    of_own_lab: ClassVar[bool] = False
    _saved: ClassVar[Layout] = {}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self | None:
        """The step, if a study's settings ask for it. Those of an older study lack the newer options."""
        raise NotImplementedError

    @property
    def columns(self) -> Sequence[str]:
        """The columns of the sample sheet that it reads."""
        return ()

    def needs(self, panel: Ints, n_genes: int) -> Ints:
        """The genes that it reads to give those of the panel, as places among the training genes."""
        return np.arange(n_genes) if self.needs_all_genes else panel

    def fit(self, X: Expression, samples: Sheet) -> None:
        """Learn from training samples, which have every gene. A step may write `fit_transform` instead."""

    def transform(self, X: Expression, samples: Sheet) -> Floats:
        """New values, which leave ``X`` as it is. It may have only some genes: ``X.places`` says which."""
        raise NotImplementedError

    def fit_transform(self, X: Expression, samples: Sheet) -> Floats:
        self.fit(X, samples)
        return self.transform(X, samples)

    def fit_beside(self, X: Expression, samples: Sheet, outcome: Floats | None) -> Floats:
        """`fit_transform`, for a step `of_own_lab`. ``outcome`` is `OutcomeKind.as_numbers`, if known."""
        return self.fit_transform(X, samples)

    def unplaced(self, samples: pd.DataFrame) -> Flags:
        """The samples that it has to leave as they are, for want of their columns or of others like them."""
        return np.zeros(len(samples), dtype=bool)

    def clause(self, cite: Cite) -> str:
        """For the methods: how "Expression values were ..." goes on."""
        return ""

    def sentence(self, cite: Cite) -> str:
        """For the methods: whatever does not fit in the `clause`."""
        return ""

    def constants(self) -> dict[str, float]:
        """What it has learned that its `clause` names, for a formula."""
        return {}

    def get_params(self, deep: bool = False) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _check_loaded(self) -> None:
        """Check what the layouts in ``_saved`` cannot express."""
