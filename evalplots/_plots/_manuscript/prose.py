"""Lists, sentences and citations, as each language writes them."""

import re
from collections.abc import Iterable

from evalplots._plots._shared.translations import Translator

_SPACED = ("en", "ko")
_SEAM = re.compile(
    r"(?<=[\u4e00-\u9fff])\0+(?=[A-Za-z0-9(])|(?<=[A-Za-z0-9%)])\0+(?=[\u4e00-\u9fff])"
)


class Prose(Translator):
    """In Chinese, it puts a space around the Latin words and numbers that it is given."""

    def __call__(self, english: str, *fields: object) -> str:
        text = super().__call__(english, *(f"\0{field}\0" for field in fields))
        return (_SEAM.sub(" ", text) if self.lang.startswith("zh") else text).replace("\0", "")


def listed(tr: Translator, items: Iterable[str]) -> str:
    """ "a, b and c", each once."""
    *others, last = dict.fromkeys(items)
    comma = ", " if tr.lang in _SPACED else "、"
    return tr("{} and {}", comma.join(others), last) if others else last


def continued(sentence: str) -> str:
    """An English sentence, to follow a comma. One that starts with P or a name stays as it is."""
    is_common = re.match(
        r"[A-Z]([a-z]+ | [a-z])[^:]*?(\. |$)", sentence
    ) and not sentence.startswith("P ")
    return sentence[0].lower() + sentence[1:] if is_common else sentence


def joined(tr: Translator, sentences: Iterable[str]) -> str:
    return (" " * (tr.lang in _SPACED)).join(filter(None, sentences))


def clauses(tr: Translator, items: Iterable[str]) -> str:
    return tr("{}; {}", "", "").join(items)


def cited(tr: Translator, what: str, source: str) -> str:
    return tr("{} ({})", what, source) if source else what


def metric_in_prose(tr: Translator, metric: str) -> str:
    """With no capital, unless it is a name, an abbreviation or the user's own."""
    own = {"iou": "IoU", "averages": "the averages", "standardized_auc": "Partial AUC"}
    name = tr(own[metric]) if metric in own else tr.metric(metric)
    is_common = name != metric and name[1:2].islower() and metric not in ("brier", "kappa", "iou")
    return name[0].lower() + name[1:] if is_common else name
