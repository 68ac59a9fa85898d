"""A kind of outcome. Code outside this package never asks which kind it has."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from cohortsplit.errors import InputError
from cohortsplit.outcomes.how_to_predict import HowToPredict
from cohortsplit.outcomes.how_to_read import HowToRead
from cohortsplit.outcomes.how_to_score import HowToScore
from cohortsplit.results import plain_fields

PARTICULAR = ("cutoff", "prevalence", "positive", "convert_time")


class OutcomeKind(HowToRead, HowToPredict, HowToScore):
    """A frozen dataclass whose fields describe one outcome, such as its classes' names.

    The fields are stored in every record and saved model, beside ``"kind": name``.
    """

    name: ClassVar[str]
    options: ClassVar[tuple[str, ...]] = ()  # those of `PARTICULAR` that have a meaning for it
    has_one_score: ClassVar[bool] = True  # for each sample

    @property
    def description(self) -> str:
        """A few words, such as ``'yes' against 'no'``."""
        return self.title

    def to_dict(self) -> dict[str, Any]:
        return {"kind": self.name, **plain_fields(self)}

    def for_sharing(self) -> Self:
        """The same kind with no one patient's value in it, as a shared model stores it."""
        return self

    def require_one_score(self, flag: str) -> None:
        """Refuse an option that needs the samples to be ranked on one score."""
        if not self.has_one_score:
            raise InputError(
                f"{flag} needs one score for each sample, and a model of {self.title} gives several.\n"
                f"Give {flag} '', or study one class: --positive LEVEL --negative rest in place of --classes."
            )

    def refuse_others(self, given: Mapping[str, Any]) -> None:
        """Refuse the options that only other kinds of outcome take."""
        for name in PARTICULAR:
            if given.get(name) is not None and name not in self.options:
                flag = "--" + name.replace("_", "-")
                raise InputError(f"{flag} has no meaning for {self.title}.\nLeave it out, or give {flag} ''.")
