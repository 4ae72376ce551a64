"""What the names of columns and axes say."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product, takewhile
from typing import Any

from evalplots._inputs.arrays import parse_number
from evalplots._inputs.labels import key_of, name_of

# Only words that cannot mean the other side: "label", "test" and "output" are used for both.
_PREDICTED = r"\b(y?pred(s|\d+|ict\w*)?|y ?hat|forecast)\b|预测|預測|予測|예측"
_TRUE = (
    r"\b(y?true|truth|actuals?|observed|reference|gold|gt|y test|disease)\b"
    r"|实际|實際|実際|真实|真實|正解|金标准|실제|정답"
)
_SCORE_WORD = r"(?:probability|proba|probs?|predicted|pred|score|logit|class|p|y|of|概率)"


def bare(header: object) -> str:
    """In lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(header).casefold())


def prediction_sign(name: object) -> int:
    """1 for a name like "Predicted", −1 for one like "Actual", and 0 where it says neither."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name_of(name)).casefold()
    return 1 if re.search(_PREDICTED, words) else -1 if re.search(_TRUE, words) else 0


def class_in_header(header: Any, known: Mapping[Any, Any]) -> Any:
    """The class that a lone score column is named after, as in "prob_0" or "P(benign)"; or None.

    `known` maps each spelling of a class to its key.
    """
    if not isinstance(header, str):
        return None
    before, after = rf"^(?:[\s_.]*{_SCORE_WORD})+", rf"(?:[\s_.]+{_SCORE_WORD})+$"
    # A class may itself begin like one of the words, as "positive" does, so try every cut.
    start = re.match(before, header, re.IGNORECASE)
    rests = [header[cut:] for cut in range(start.end() + 1 if start else 1)]
    rests += [re.sub(after, "", rest, flags=re.IGNORECASE) for rest in rests]
    for rest in rests:
        (key,) = match_headers([rest.strip(" _.()[]=")], known)
        if key is not None:
            return key
    return None


def are_unnamed(headers: Sequence[Any] | None) -> bool:
    """Whether a frame has only the names that pandas or polars gives to columns that have none."""
    numbers = range(len(headers or ()))
    return list(headers or ()) in (list(numbers), [f"column_{i}" for i in numbers])


def are_counted(headers: Sequence[Any]) -> bool:
    """Whether they differ only in a number that counts from 0 or 1, as V1, V2 and V3 do."""
    counts = [[str(i + first) for i in range(len(headers))] for first in (0, 1)]
    return any(stem in counts for stem in stems(headers))


def stems(headers: Sequence[Any]) -> Iterator[list[str]]:
    """The headers as they are, then with ever more of their shared start and end cut off."""
    texts = [name_of(header) for header in headers]
    start, end = (_shared([text[::way] for text in texts]) for way in (1, -1))
    for i, j in sorted(product(range(start + 1), range(end + 1)), key=sum):
        yield [text[i : len(text) - j] for text in texts]


def _shared(texts: list[str]) -> int:
    """How many characters they all start with, letter case aside."""
    alike = (len({c.lower() for c in column}) == 1 for column in zip(*texts, strict=False))
    return sum(takewhile(bool, alike)) if len(texts) > 1 else 0


def _loose(name: Any) -> Any:
    key = key_of(name)
    if not isinstance(key, str):
        return key
    return (
        key_of(*parse_number(key))
        if parse_number(key)
        else re.sub(r"(?<=\w)[\s_.-]+(?=\w)", " ", key).casefold()
    )


def match_headers(headers: Sequence[Any], known: Mapping[Any, Any]) -> list[Any]:
    """What each header names, or None. `known` maps each spelling to what it stands for.

    "Low", "prob_low" and "P(low)" all name "low": letter case, separators and what all headers
    share are set aside, as far as that names more.
    """
    exact = {key_of(spelling): meant for spelling, meant in known.items()}
    loose: dict[Any, set[Any]] = {}
    for spelling, meant in known.items():
        loose.setdefault(_loose(spelling), set()).add(meant)
    unique = {form: next(iter(meant)) for form, meant in loose.items() if len(meant) == 1}

    def named(texts: Sequence[Any]) -> list[Any]:
        return [exact.get(key_of(text), unique.get(_loose(text))) for text in texts]

    return min(map(named, [headers, *stems(headers)]), key=lambda found: found.count(None))
