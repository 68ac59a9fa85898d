"""What a column's name suggests that it holds. Only English is known."""

import re
from collections.abc import Iterable

_ENDPOINT = r"os|[dpre]fs|[dp]fi|d[mr]fs|dss|bcss|ttp|tte|futime|fustat"
_HAPPENING = (
    r"event|dead|death|died|deceased|vital|mortality|survival|surv|relapsed?|recurr\w+|metasta\w+|progress\w+"
    r"|censor\w*|cens|cnsr"
)
_UNIT = r"time|days|weeks|months|years"
_EVENT = re.compile(rf"\b({_ENDPOINT}|{_HAPPENING})\b")
_FOLLOW_UP = re.compile(r"\b(follow ?up|fu|last (contact|seen|visit|known \w+))\b")
_DURATION = re.compile(rf"\b({_UNIT})\b")
_FILLER = re.compile(rf"{_UNIT}|to|of|t|e|event|status|censor\w*|cens|cnsr")
_BASELINE = re.compile(
    r"\b(age|birth|score|risk|probability|baseline|initial|prior|previous|history|nodes?|nodal|lymph|stage"
    r"|at (diagnosis|presentation|entry))\b"
)
_BATCH = re.compile(
    r"\b(\w*batch\w*|plate|run|lane|flow ?cell|chip|array|slide|sentrix|site|tss|cent(re|er)|hospital|clinic"
    r"|institut\w+|country|city|ward|lab|laboratory|facility|source|study|cohort|series|data ?set|platform"
    r"|instrument|machine|sequencer|scan\w*|rin|protocol|kit|lot|operator|technician|date|year|wave|round"
    r"|shipment|extraction|prep|processing|preservation|fixation|storage|hybridi[sz]ation|pool|tmt|plex)\b"
)
_ANATOMY = r"tumou?r|primary|anatom\w+|disease|body|biopsy|organ|origin|resection"
_NO_BATCH = re.compile(
    rf"\b(birth|age|arm|pack|source name|study group|({_ANATOMY}) site|site of ({_ANATOMY}))\b"
    r"|^lab (?!id|name|code|no|number|site)"
)
_CLINICAL = re.compile(
    r"\b(age|sex|gender|race|ethnicity|grade|nhg|\w*stage|size|nodes?|nodal|tnm|[cp]?[tnm]|er|pr|pgr|hr|her"
    r"|erbb|ki|status|\w*type|histolog\w+|subgroup|class|diagnosis|icd|tissue|lineage|mut\w*|hpv|ebv|msi|idh"
    r"|pam|risk|score|ipi|figo|gleason|ecog|cluster|treat\w+|therapy|chemo\w*|arm|dose|respon\w+|smok\w+|bmi"
    r"|weight|menopaus\w+)\b"
)
# A feature's whole name must be made of these, so that OS9, DSS1 and CELL_DEATH stay among the genes.
_VARIABLE = (
    rf"{_ENDPOINT}|{_HAPPENING}|{_UNIT}|follow|followup|status|alive|response|responder|pcr|outcome|labels?"
    r"|class|target|group|diagnosis|age|sex|gender|stage|grade|batch|plate|site|patient|subject|donor"
)
_QUALIFIER = (
    r"[te]|is|id|up|fu|last|known|contact|free|overall|distant|disease|specific|new|tumou?r|code|binary"
    r"|\d+ ?y(r|ears?)?"
)
_WORD = rf"({_VARIABLE})({_UNIT}|status|event|id)?"
_NO_GENE = re.compile(
    rf"y|(({_QUALIFIER}) ){{0,3}}{_WORD}( (to |of |at )?({_WORD}|{_QUALIFIER})){{0,5}}"
    rf"|\w+ ({_UNIT}|event|status)|({_UNIT}) to .+"
)
_GENES = {"EFS", "Efs", "TTP"}


def words_of(name: object) -> str:
    """A column's name as lower-case words: ``PatientID`` and ``patient.id`` give ``patient id``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W\d_]+", spaced)).lower()


def stem_of(name: object) -> frozenset[str]:
    """What an event and its time share: ``os`` in both ``OS_STATUS`` and ``OS.time``."""
    return frozenset(word for word in words_of(name).split() if not _FILLER.fullmatch(word))


def is_follow_up(name: object, outcome: object = None) -> bool:
    """Whether the column seems to tell what became of the patient, or when."""
    words = words_of(name)
    own_time = outcome is not None and _DURATION.search(words) and stem_of(name) == stem_of(outcome)
    found = _EVENT.search(words) or _FOLLOW_UP.search(words) or _DURATION.fullmatch(words) or own_time
    return bool(found) and not _BASELINE.search(words)


def is_batch(name: object, levels: Iterable[object]) -> bool:
    """Whether the column, or else its levels, seem to say how or where samples were measured."""
    words = words_of(name)
    named = _BATCH.search(words) or all(_BATCH.fullmatch(words_of(level).split(" ")[0]) for level in levels)
    return bool(named) and not _NO_BATCH.search(words)


def is_clinical(name: object) -> bool:
    """Whether the column seems to describe the patient or the disease."""
    return bool(_CLINICAL.search(words := words_of(name)) or _NO_BATCH.search(words))


def names_no_gene(feature: object) -> bool:
    """Whether a feature is named like an endpoint or a usual column of a sample sheet."""
    name = str(feature)
    if len(name) > 40 or name in _GENES or name[-1:].isdigit():
        return False
    return bool(_NO_GENE.fullmatch(re.sub(r"[\W_]+|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).strip().lower()))


def is_event(name: object) -> bool:
    """Whether a column or a level seems to be about something that happens in time."""
    return bool(_EVENT.search(words := words_of(name))) and not _BASELINE.search(words)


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
