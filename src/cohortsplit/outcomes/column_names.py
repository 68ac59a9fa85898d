"""What a column's name suggests that it holds. Only English is known."""

import re
from collections.abc import Iterable

_FOLLOW_UP = re.compile(
    r"^time$|\b(survival|surv|follow ?up|fu ?time|(time|days|months|years) to|dead|death|vital"
    r"|os|[dpre]fs|dmfs|dss)\b"
)
_DURATION = re.compile(r"\b(time|days|months|years)\b")
_EVENT = re.compile(
    r"\b(event|dead|death|died|deceased|vital|survival|relapsed?|recurr\w+|metasta\w+|progress\w+"
    r"|censor\w*|os|[dpre]fs|dmfs|dss)\b"
)


_BASELINE = re.compile(
    r"\b(age|birth|score|risk|probability|baseline|initial|prior|previous|history|nodes?|nodal|lymph|stage"
    r"|at (diagnosis|presentation|entry))\b"
)
_BATCH = re.compile(
    r"\b(\w*batch\w*|plate|run|lane|flow ?cell|chip|slide|sentrix|site|tss|cent(re|er)|hospital|clinic"
    r"|institut\w+|country|lab|laboratory|facility|source|study|cohort|series|data ?set|platform|instrument"
    r"|machine|sequencer|scan\w*|rin|ward|protocol|kit|lot|operator|technician|date|year|wave|round|shipment"
    r"|extraction|prep|processing|hybridi[sz]ation|pool|tmt|plex)\b"
)
_NO_BATCH = re.compile(
    r"\b(birth|age|arm|source name|study group|(tumou?r|primary|anatom\w+|disease|body|biopsy|organ) site"
    r"|site of)\b"
)
_CLINICAL = re.compile(
    r"\b(age|sex|gender|race|ethnicity|grade|nhg|\w*stage|size|nodes?|nodal|tnm|[cp]?[tnm]|er|pr|pgr|hr|her|erbb"
    r"|ki|status|\w*type|histolog\w+|subgroup|class|diagnosis|tissue|mutation|risk|score|ipi|figo|gleason|ecog"
    r"|cluster|treat\w+|therapy|chemo\w*|arm|dose|response|smok\w+|bmi|weight)\b"
)
# A feature's whole name must be made of these, so that OS9, DSS1 and CELL_DEATH stay among the genes.
_VARIABLE = (
    r"os|[dpre]fs|[dp]fi|dmfs|drfs|dss|bcss|ttp|survival|surv|follow|followup|futime|fustat|time|event|status"
    r"|dead|death|died|deceased|alive|vital|relapsed?|recurred|recurrence|progressed|progression|metastasis"
    r"|censor|censored|cens|cnsr|response|responder|pcr|outcome|labels?|class|target|group|diagnosis"
    r"|days|weeks|months|years|age|sex|gender|stage|grade|batch|plate|site|patient|subject|donor"
)
_QUALIFIER = (
    r"is|id|up|fu|last|free|overall|distant|disease|specific|new|tumou?r|code|binary|\d+ ?y(r|ears?)?"
)
_WORD = rf"({_VARIABLE})(time|status|event|days|months|years|id)?"
_NO_GENE = re.compile(rf"y|(({_QUALIFIER}) ){{0,3}}{_WORD}( (to |of |at )?({_WORD}|{_QUALIFIER})){{0,5}}")
_GENES = {"EFS", "Efs", "TTP"}


def words_of(name: object) -> str:
    """A column's name as lower-case words: ``PatientID`` and ``patient.id`` give ``patient id``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W\d_]+", spaced)).lower()


def is_follow_up(name: object, outcome: object) -> bool:
    """Whether the column seems to tell what became of the patient."""
    words, own = words_of(name), words_of(outcome)
    own_time = own and own in words and _DURATION.search(words)
    return bool(_FOLLOW_UP.search(words) or own_time or (is_event(name) and is_event(outcome)))


def is_follow_up_time(name: object, outcome: object) -> bool:
    """Whether a column of numbers seems to hold how long each patient was followed."""
    words = words_of(name)
    bare = _DURATION.fullmatch(words) or (_DURATION.search(words) and is_event(name))
    others = {"age", "birth", "score", "risk", "probability"}
    return bool(is_follow_up(name, outcome) or bare) and not others & set(words.split())


def is_aftermath(name: object, outcome: object) -> bool:
    """Whether the column seems to be known only after a sample is taken."""
    later = is_follow_up_time(name, outcome) or (names_no_gene(name) and is_event(name))
    return later and not _BASELINE.search(words_of(name))


def is_batch(name: object, levels: Iterable[object]) -> bool:
    """Whether the column, or else its levels, seem to say how or where samples were measured."""
    words = words_of(name)
    named = _BATCH.search(words) or all(_BATCH.fullmatch(words_of(level).split(" ")[0]) for level in levels)
    return bool(named) and not _NO_BATCH.search(words)


def is_clinical(name: object) -> bool:
    """Whether the column seems to describe the patient or the disease."""
    return bool(_CLINICAL.search(words_of(name)))


def names_no_gene(feature: object) -> bool:
    """Whether a feature is named like an endpoint or a usual column of a sample sheet."""
    name = str(feature)
    if len(name) > 40 or name in _GENES or name[-1:].isdigit():
        return False
    return bool(_NO_GENE.fullmatch(re.sub(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).strip().lower()))


def is_event(name: object) -> bool:
    """Whether a column or a level seems to be about something that happens in time."""
    return bool(_EVENT.search(words_of(name)))


def split_at_commas(text: str, known: Iterable[str]) -> list[str]:
    """Cut a list of names at its commas, but not at those inside a known name.

    Examples
    --------
    >>> split_at_commas("age,size, mm", ["age", "Size, mm"])
    ['age', 'Size, mm']
    """
    with_commas, pieces, found = {_squeezed(name): name for name in known if "," in name}, text.split(","), []
    while pieces:
        spans = [n for n in range(2, len(pieces) + 1) if _squeezed(",".join(pieces[:n])) in with_commas]
        found.append(with_commas[_squeezed(",".join(pieces[: spans[-1]]))] if spans else pieces[0].strip())
        del pieces[: spans[-1] if spans else 1]
    return [piece for piece in found if piece]


def _squeezed(name: str) -> str:
    return "".join(name.split()).casefold()
