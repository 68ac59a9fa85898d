"""One gene as programs spell it: R's ``HLA.A``, Firehose's ``ESR1|2099``, Affymetrix's ``A /// B``."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from cohortsplit.errors import Notice, counted, name_some

_BETWEEN_NAMES = re.compile(r"\s*(?:///|[|;])\s*")


def respelled(
    wanted: Iterable[str], given: Iterable[str], *, matched: Iterable[str] = ()
) -> tuple[dict[str, str], list[Notice]]:
    """The given name for each wanted gene that is not yet matched, where each fits the other and no third.

    Examples
    --------
    >>> respelled(["HLA-A", "ESR1", "A", "B"], ["HLA.A", "ESR1|2099", "A /// B"])[0]
    {'HLA-A': 'HLA.A', 'ESR1': 'ESR1|2099'}
    """
    wanted, given = list(wanted), set(given)
    if not (absent := set(wanted) - given - set(matched)):
        return {}, []
    fits = _fits(wanted, given.difference(wanted))
    claims = Counter(name for names in fits.values() for name in names)
    pairs = {
        gene: names[0]
        for gene, names in fits.items()
        if gene in absent and len(names) == 1 and claims[names[0]] == 1
    }
    shown = name_some((f"'{name}' as '{gene}'" for gene, name in pairs.items()), 3)
    message = f"{counted(len(pairs), 'gene')} matched under another spelling: {shown}."
    return pairs, [Notice("genes_mapped", message)] if pairs else []


def near_spellings(absent: Iterable[str], given: Iterable[str]) -> str:
    """A sentence for a refusal, on the given names that may be these genes. Empty if there are none."""
    by_letters = defaultdict(set)
    for name in given:
        for part in (name, *_BETWEEN_NAMES.split(name)):
            by_letters[_letters(part)].add(name)
    near = {
        gene: sorted({name for part in _BETWEEN_NAMES.split(gene) for name in by_letters[_letters(part)]})
        for gene in absent
    }
    shown = [f"{' and '.join(map(repr, names[:3]))} for {gene}" for gene, names in near.items() if names]
    return f" Near spellings: {name_some(shown)}." if shown else ""


def _fits(wanted: list[str], given: set[str]) -> dict[str, list[str]]:
    """For each gene the names that are it, or list it, or that it lists."""
    whole, listed = defaultdict(set), defaultdict(set)
    for name in given:
        whole[_key(name)].add(name)
        for part in _BETWEEN_NAMES.split(name):
            listed[_key(part)].add(name)
    return {
        gene: sorted(listed[_key(gene)].union(*(whole[_key(p)] for p in {gene, *_BETWEEN_NAMES.split(gene)})))
        for gene in wanted
    }


def _key(name: str) -> str:
    """Without what R's ``make.names`` and letter case change."""
    return re.sub(r"[-_ |/;]", ".", re.sub(r"^X(?=\d+[^\d])", "", name).upper())


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.upper())
