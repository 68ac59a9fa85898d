"""Hand a command to the study. Heavy packages are imported only here, so that --help is quick."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

_FITTING_COMMANDS = ("demo", "run", "train", "compare")


def dispatch(command: str, arguments: Mapping[str, Any]) -> None:
    """Call the `Study` method of the same name."""
    from cohortsplit.cluster import use_cluster
    from cohortsplit.parallel import load, observer, setting, workers_started

    options = {name: value for name, value in arguments.items() if value is not None}
    folder = "demo" if command == "demo" else "study"
    n_jobs, scheduler = options.pop("jobs", -1), options.pop("scheduler", None)
    with ExitStack() as stack:
        refits = command in ("plan", "recruit") and options.get("classifier", "ccp") != "ccp"
        fits = command in _FITTING_COMMANDS or refits
        module = "cohortsplit.study.stages.train" if fits else "cohortsplit.study"
        if fits and not scheduler:
            stack.enter_context(workers_started(n_jobs, module))
        load(module)
        from cohortsplit.cli.terminal import Terminal
        from cohortsplit.study import Study

        stack.enter_context(setting(observer, Terminal(quiet=options.pop("quiet", False))))
        if scheduler:
            stack.enter_context(use_cluster(scheduler))
        study = Study(options.pop("out", folder), config=options.pop("config", None), n_jobs=n_jobs)
        getattr(study, command)(**options)
