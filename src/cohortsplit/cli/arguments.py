"""From the options' declarations to the parameters that cyclopts parses. None means "as the study has it"."""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

from cyclopts import Group, Parameter

from cohortsplit.options import values
from cohortsplit.options.option import Option
from cohortsplit.options.settings import OPTIONS

_EVERYWHERE = {
    "out": Option("Study", help="The study's folder. Default: study."),
    "config": Option("Study", help="Another study's study.toml, to repeat here."),
    "jobs": Option("Study", help="Worker processes. Default: all cores.", convert=int),
    "scheduler": Option("Study", help="The address of a Dask scheduler, to work on its cluster."),
    "quiet": Option("Study", help="Show no progress bars.", convert=values.switch),
    "force": Option("Study", help="Replace finished results.", convert=values.switch),
}
_HEADINGS = list(dict.fromkeys(option.heading for option in OPTIONS.values()))
_MAY_START_WITH_A_HYPHEN = ("positive", "negative", "classes")


def signature(command: str, own: Mapping[str, Option]) -> tuple[inspect.Signature, dict[str, Any]]:
    """A command's signature, and its annotations."""
    offered = {name: option for name, option in OPTIONS.items() if command in option.commands.split()}
    annotations = {name: _annotation(name, o) for name, o in {**own, **offered, **_EVERYWHERE}.items()}
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in annotations.items()
    ]
    return inspect.Signature(parameters), annotations


def _annotation(name: str, option: Option) -> Any:
    """Text goes to the study as it was typed, so that Python and the command line share one check."""
    is_switch = option.convert is values.switch
    kind = bool if is_switch else list[str] if option.default == () else int if option.convert is int else str
    choices = getattr(option.convert, "choices", ())
    parameter = Parameter(
        help=option.help
        + (f" One of {', '.join(choices)}." if choices else "")
        + (f" Default: {option.default}." if option.default else ""),
        group=_group(option.heading),
        negative=None if is_switch and name in OPTIONS else (),
        negative_none=(),
        show_default=False,
        allow_leading_hyphen=name in _MAY_START_WITH_A_HYPHEN,
        consume_multiple=option.convert is values.paths,
    )
    return Annotated[kind | None, parameter]


@cache
def _group(heading: str) -> Group:
    return Group(heading, sort_key=_HEADINGS.index(heading))
