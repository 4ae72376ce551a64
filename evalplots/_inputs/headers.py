"""What the names of columns and axes say."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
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
    """Return a header in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", str(header).casefold())


def prediction_sign(name: object) -> int:
    """1 for a name like "Predicted", −1 for one like "Actual", and 0 where it says neither."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name_of(name)).casefold()
    if re.search(_PREDICTED, words):
        return 1
    if re.search(_TRUE, words):
        return -1
    return 0


def class_in_header(header: Any, known: Mapping[Any, Any]) -> Any:
    """The class that a lone score column is named after, as in "prob_0" or "P(benign)"; or None.

    `known` maps each spelling of a class to its key.
    """
    if not isinstance(header, str):
        return None
    leading_words = rf"^(?:[\s_.]*{_SCORE_WORD})+"
    trailing_words = rf"(?:[\s_.]+{_SCORE_WORD})+$"
    # A class may itself begin like one of the words, as "positive" does, so try every cut.
    prefix = re.match(leading_words, header, re.IGNORECASE)
    prefix_length = prefix.end() if prefix else 0
    rests = [header[cut:] for cut in range(prefix_length + 1)]
    rests += [re.sub(trailing_words, "", rest, flags=re.IGNORECASE) for rest in rests]
    for rest in rests:
        (key,) = match_headers([rest.strip(" _.()[]=")], known)
        if key is not None:
            return key
    return None


def are_unnamed(headers: Sequence[Any] | None) -> bool:
    """Whether a frame has only the names that pandas or polars gives to columns that have none."""
    names = list(headers or ())
    pandas_names = list(range(len(names)))
    polars_names = [f"column_{i}" for i in range(len(names))]
    return names in (pandas_names, polars_names)


def are_counted(headers: Sequence[Any]) -> bool:
    """Whether the headers differ only in a number that counts from 0 or 1, as V1 and V2 do."""
    from_zero = [str(i) for i in range(len(headers))]
    from_one = [str(i + 1) for i in range(len(headers))]
    return any(stem in (from_zero, from_one) for stem in stems(headers))


def stems(headers: Sequence[Any]) -> Iterator[list[str]]:
    """Yield the headers as they are, then with ever more of their shared start and end cut off."""
    texts = [name_of(header) for header in headers]
    prefix_length = _shared_prefix_length(texts)
    suffix_length = _shared_prefix_length([text[::-1] for text in texts])
    cuts = product(range(prefix_length + 1), range(suffix_length + 1))
    for from_start, from_end in sorted(cuts, key=sum):
        yield [text[from_start : len(text) - from_end] for text in texts]


def _shared_prefix_length(texts: list[str]) -> int:
    """Count the characters that two or more texts all start with, letter case aside."""
    if len(texts) < 2:
        return 0
    length = 0
    for characters in zip(*texts, strict=False):
        if len({character.lower() for character in characters}) > 1:
            break
        length += 1
    return length


def _loose_key(name: Any) -> Any:
    """Return a key that ignores letter case and separators, and reads "1" as the number 1."""
    key = key_of(name)
    if not isinstance(key, str):
        return key
    if parsed := parse_number(key):
        return key_of(parsed[0])
    return re.sub(r"(?<=\w)[\s_.-]+(?=\w)", " ", key).casefold()


def match_headers(headers: Sequence[Any], known: Mapping[Any, Any]) -> list[Any]:
    """What each header names, or None. `known` maps each spelling to what it stands for.

    "Low", "prob_low" and "P(low)" all name "low": letter case, separators and what all headers
    share are set aside, as far as that names more.
    """
    exact = {key_of(spelling): meaning for spelling, meaning in known.items()}
    candidates: dict[Any, set[Any]] = {}
    for spelling, meaning in known.items():
        candidates.setdefault(_loose_key(spelling), set()).add(meaning)
    unambiguous = {
        key: meanings.pop() for key, meanings in candidates.items() if len(meanings) == 1
    }

    def look_up(text: Any) -> Any:
        """Return what the text names exactly, or else loosely, or else None."""
        return exact.get(key_of(text), unambiguous.get(_loose_key(text)))

    readings = ([look_up(text) for text in texts] for texts in [headers, *stems(headers)])
    return min(readings, key=lambda reading: reading.count(None))
