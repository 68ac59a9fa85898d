"""How often test labels have been read."""

from collections import Counter

from cohortsplit.outcomes.kinds import KINDS
from cohortsplit.report.blocks import Cell, Interval, Number, Section, Table
from cohortsplit.report.contents import Contents
from cohortsplit.report.wording import listed, times

_READ_EVERY_LABEL = {
    "compare": "The comparison of splitting methods, which reads every label, ran {}.",
    "plan": "The plan, which reads every label, ran {} after the split.",
    "recruit": "The plan for recruitment, which reads every label, ran {} after the split.",
    "validate": "A validation scored samples of the test set {}.",
    "signatures": "Published signatures were scored on all samples {}.",
    "train": "Models were cross-validated on all samples {} before the split.",
}


def looks(contents: Contents) -> str:
    """The count, and what is behind it."""
    own, sentences = contents.test_looks, []
    if own or contents.split:
        sentences.append(
            f"The test set has {f'been looked at {times(len(own))}' if own else 'not been looked at'}."
        )
    counts = Counter(look.command for look in own)
    sentences += [
        text.format(times(counts[name])) for name, text in _READ_EVERY_LABEL.items() if counts[name]
    ]
    if carried := [look.carried_from for look in own if look.carried_from]:
        sentences.append(
            f"That includes {len(carried):,} made in ‘{listed(dict.fromkeys(carried))}’, whose settings or "
            "split this study took."
        )
    if len(test_sets := {look.test_set for look in own if look.test_set}) > 1:
        sentences.append(f"The scorings used {len(test_sets)} different test sets.")
    cohorts: dict[str | None, list[str]] = {}
    for look in contents.looks:
        if look.cohort:
            cohorts.setdefault(look.test_set, []).append(look.cohort)
    sentences += [
        f"The cohort {' or '.join(dict.fromkeys(names))} has been scored {times(len(names))}."
        for names in cohorts.values()
    ]
    if looked_again(contents):
        sentences.append("Any choice made after a look makes a later test result optimistic.")
    return " ".join(sentences)


def looked_again(contents: Contents) -> bool:
    """Whether labels were read more often than for the results that are shown."""
    n_own = len(contents.test_looks)
    return n_own > bool(contents.score or contents.signatures) or len(contents.looks) - n_own > len(
        contents.validations
    )


def looks_section(contents: Contents) -> Section | None:
    if not contents.looks:
        return None
    titles = {key: title for kind in KINDS.values() for key, title in kind.score_type.TITLES.items()}
    keys = list({key: None for look in contents.looks for one in look.classifiers.values() for key in one})
    rows: list[list[Cell]] = []
    for number, look in enumerate(contents.looks, start=1):
        when = look.time.replace("T", " ").removesuffix("+00:00")
        source = ", ".join(look.files) or look.command
        source += f": {look.cohort}, align {look.align}" if look.cohort else ""
        source += f" (in {look.carried_from})" if look.carried_from else ""
        for name, result in (look.classifiers or {"": {}}).items():
            figures = (Interval(result.get(key)) for key in keys)
            rows.append([number, when, source, name, Number(look.n_samples, ",d"), *figures])
    header = (
        "Look",
        "Time (UTC)",
        "Source",
        "Model",
        "Samples",
        *(titles.get(key, key) for key in keys),
    )
    folded = len({look.cohort for look in contents.looks}) == len(contents.looks)
    table = Table("looks", "Every scoring so far, side by side.", header, rows, folded=folded)
    return Section("looks", "Looks at the test set", [looks(contents), table])
