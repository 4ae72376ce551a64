"""Citations in the Methods, and the references that they stand for."""

import csv
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from evalplots._plots._shared.translations import Translator

# Until a paragraph is whole, a citation is a mark in its text. Only the first of each is kept.
_MARK = re.compile("\x01(~?)([^\x02]*)\x02")
_AFTER_WORDS = "\x03"  # tells a citation's bracket from any other


def cited(what: str, *keys: str) -> str:
    """Return `what`, with a mark that cites these keys of the bibliography."""
    return f"{what}\x01{'; '.join(keys)}\x02" if keys else what


def adapted(what: str, key: str) -> str:
    """Return `what`, with a mark that says it is adapted from the work of this key."""
    return f"{what}\x01~{key}\x02"


def keys_cited(text: str) -> set[str]:
    """Return the keys that the marks in a text cite."""
    return {key for _, keys in _MARK.findall(text) for key in keys.split("; ")}


def without_citations(text: str) -> str:
    """Return a text with its marks removed, as a legend has it."""
    return _MARK.sub("", text)


def with_citations(tr: Translator, text: str) -> str:
    """Return a paragraph in which each work is cited by author and year, where it first occurs."""
    seen: set[str] = set()

    def citation(mark: re.Match[str]) -> str:
        is_adapted, keys = mark.groups()
        # That a method is only adapted must be said even of a work that has been cited.
        new_keys = [key for key in keys.split("; ") if is_adapted or key not in seen]
        seen.update(new_keys)
        if not new_keys:
            return ""
        works = tr("{}; {}", "", "").join(_author_and_year(tr, key) for key in new_keys)
        if is_adapted:
            works = tr("adapted from {}", works)
        return tr("{} ({})", _AFTER_WORDS, works)

    # A citation that follows a bracket goes into it.
    brackets = tr("{} ({})", _AFTER_WORDS, "")
    two_brackets = brackets[-1] + brackets[:-1]
    with_works = _MARK.sub(citation, text).replace(two_brackets, tr("{}; {}", "", ""))
    return with_works.replace(_AFTER_WORDS, "")


def _author_and_year(tr: Translator, key: str) -> str:
    """Return a key such as "Fay & Feuer, 1997" in the form that the language has for it."""
    authors, year = key.split(", ")
    if authors.endswith(" et al."):
        authors = tr("{} et al.", authors.removesuffix(" et al."))
    elif " & " in authors:
        authors = tr("{} & {}", *authors.split(" & "))
    return tr("{}, {}", authors, year)


@cache
def bibliography() -> dict[str, str]:
    """Each work's whole reference by its key, in the order of the authors' names."""
    text = files(__package__).joinpath("bibliography.tsv").read_text("utf-8")
    rows = csv.DictReader(text.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return {row["key"]: row["reference"] for row in rows}


def references_of(keys: Iterable[str]) -> list[str]:
    """Return the whole references of these keys, in the bibliography's order."""
    order = list(bibliography())
    return [bibliography()[key] for key in sorted(keys, key=order.index)]
