"""Lists, sentences and citations, as each language writes them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evalplots._plots._shared.translations import Translator, as_metric
from evalplots.metrics._comparison.kinds.base import Metric

_PLURALS = {"curve": "curves", "matrix": "matrices", "ratio": "ratios", "chart": "charts"}
_SPACED = ("en", "ko")
_CJK = "[\u3041-\u30ff\u4e00-\u9fff]"
_SEAM = re.compile(rf"(?<={_CJK})\0+(?=[A-Za-z0-9(])|(?<=[A-Za-z0-9%)])\0+(?={_CJK})")


class Prose(Translator):
    """It sets the Latin words and numbers that it is given apart from Chinese and Japanese."""

    def __call__(self, english: str, *fields: object) -> str:
        text = super().__call__(english, *(f"\0{field}\0" for field in fields))
        return (text if self.lang in _SPACED else _SEAM.sub(" ", text)).replace("\0", "")


def listed(tr: Translator, items: Iterable[str]) -> str:
    """ "a, b and c", each once."""
    *others, last = dict.fromkeys(items)
    comma = ", " if tr.lang in _SPACED else "、"
    return tr("{} and {}", comma.join(others), last) if others else last


def continued(sentence: str) -> str:
    """An English sentence of ours, to follow a comma."""
    is_common = re.match("[A-Z][a-z]|A ", sentence)
    return sentence[0].lower() + sentence[1:] if is_common else sentence


def by_model(tr: Translator, said: Sequence[tuple[str, Iterable[str]]]) -> Iterator[str]:
    """Each model's sentences. One that does not hold for all names those that it holds for."""
    models: dict[str, list[str]] = {}
    for number, (name, sentences) in enumerate(said, 1):
        for sentence in dict.fromkeys(sentences):
            models.setdefault(sentence, []).append(name or f"{tr('Model')} {number}")
    for sentence, names in sorted(models.items(), key=lambda pair: len(pair[1]) < len(said)):
        # A horizon, such as "1 year", need not be named twice.
        is_named = all(n[0].isdigit() and " " in n and f" {n}" in sentence for n in names)
        is_shared = is_named or len(names) == len(said)
        yield sentence if is_shared else tr("For {}, {}", listed(tr, names), continued(sentence))


def joined(tr: Translator, sentences: Iterable[str]) -> str:
    return (" " * (tr.lang in _SPACED)).join(filter(None, sentences))


def clauses(tr: Translator, items: Iterable[str]) -> str:
    return tr("{}; {}", "", "").join(items)


def cited(tr: Translator, what: str, source: str) -> str:
    return tr("{} ({})", what, source) if source else what


def plural(tr: Translator, english: str) -> str:
    """A subject such as "Confusion matrix", in the plural if it ends in a noun that has one."""
    if tr.lang != "en":
        return tr(english)
    *words, noun = english.split()
    return " ".join([*words, _PLURALS.get(noun, noun)])


def metric_in_prose(tr: Translator, metric: Metric | str) -> str:
    """A metric's name with no capital, unless it is a name, an abbreviation or the user's own."""
    metric = as_metric(metric)
    if metric.name.endswith(" ratio") and not metric.is_users:
        return tr("the {}", tr.metric(metric).lower())
    name = tr.metric(metric)
    is_common_noun = name[1:2].islower() and not (metric.keeps_capital or metric.is_users)
    return name[0].lower() + name[1:] if is_common_noun else name
