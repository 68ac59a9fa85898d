"""What a declaration says about an option."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from cohortsplit.options import values


@dataclass(frozen=True)
class Option:
    """An option's heading in ``--help``, the commands that offer it, and the stages that rest on it.

    A result is *out of date* once its ``basis`` has changed: the input files, and the settings that say what
    the data are. A ``choice`` leaves it valid, but asking for another is asking for another result. Commands
    and stages are listed with spaces between them.
    ``title`` names an input file in a sentence.
    """

    heading: str = ""
    commands: str = ""
    basis: str = ""
    choice: str = ""
    help: str = ""
    convert: Callable[[Any], Any] = str
    default: Any = None
    title: str = ""

    def __call__(self, convert: Callable[[Any], Any], help: str = "", default: Any = None, **own: Any) -> Any:
        """A field of `Settings`, for an option that is like this one but for what is given."""
        option = replace(self, convert=convert, help=help, default=default, **own)
        return field(default=default, metadata={"option": option})

    @property
    def is_file(self) -> bool:
        return self.convert in (values.path, values.paths, values.named_paths)


def flag(name: str) -> str:
    """A setting's name on the command line."""
    return "--" + name.replace("_", "-")
