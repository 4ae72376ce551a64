"""Lists, sentences and citations, as each language writes them."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evalplots._inputs.samples import Sample
from evalplots._plots._shared.names import (
    BARE_LABELS,
    as_a_model,
    in_lower_case,
    is_proper,
    is_symbol,
    name_in_prose,
    names_in_prose,
    needs_article,
    split_unit,
    variable_in_prose,
)
from evalplots._plots._shared.translations import SPACED, Translator, as_metric
from evalplots.metrics._comparison.kinds.base import Metric

_PLURALS = {"curve": "curves", "matrix": "matrices", "ratio": "ratios", "chart": "charts"}
# For metrics whose header makes sense only within its figure.
_PROSE_NAMES = {
    "slope": "calibration slope",
    "intercept": "calibration intercept",
    "dice": "Dice coefficient",
    "c_index": "Harrell's C index",
    "uno_c": "Uno's C index",
}
_COHORTS = (
    *("development", "derivation", "train", "training", "validation", "test", "testing"),
    *("internal", "external", "temporal"),
)
_MEASURE_WORDS = {  # of Chinese, each with the endings of the nouns that take it
    "例": "患者 病人 例 受试者 受試者 儿 兒 童 女 性 妇 婦 对象 對象",
    "名": "者 人 民 生 员 員 户 戶",
    "只": "眼",
    "幅": "像 图 圖",
    "张": "片",
    "次": "测量 測量 测定 測定 读数 讀數 检查 檢查 住院 就诊 就診",
}
# Such as "GBSG cohort".
_NAMED_COHORT = re.compile(r"(?![Tt]he |[Oo]ur )\S+(?: \S+)? (?:cohort|data ?set)")
_ONLY = re.compile(r"^(\S+) only$")  # as in "Stage only", beside a "Full model"
_TRADITIONAL = {"个": "個", "张": "張", "只": "隻"}
_MAY_NAME_A_MODEL = ("train", "test", "testing", "internal", "external")
_COHORT_NOUNS = ("cohort", "set", "data", "sample", "group")
_CHINESE_COHORT_NOUNS = ("队列", "隊列", "数据集", "資料集")
_CHINESE_COHORT_ENDINGS = (
    *("集", "队列", "隊列"),
    *("建模组", "建模組", "训练组", "訓練組", "验证组", "驗證組", "测试组", "測試組"),
)


class Names(NamedTuple):
    """What the user calls the things that are counted."""

    subjects: str | None = None
    clusters: str | None = None  # the groups that the subjects come from
    size: int | None = None  # of the subjects, for a figure that does not know it


@dataclass(frozen=True)
class Prose(Translator):
    """A translator of running text, which calls the observations by their own name."""

    names: Names = field(default_factory=Names)
    models: tuple[str, ...] = ()  # all of the figure, so that each name has one form throughout
    heading: str = ""  # the legend's first sentence, whose words need no repeating
    horizon: str = ""  # in words, if the text has said that it holds for every metric
    cuts_probabilities: bool = False  # whether every threshold is known to be a probability
    # The samples of the figure or the paper whose classes have names.
    outcomes: tuple[Sample, ...] = ()

    @property
    def subjects(self) -> str | None:
        """The user's name for the things that are counted."""
        return self.names.subjects

    def phrase(self, english: str) -> str:
        phrase = super().phrase(english)
        if not self.subjects:
            return phrase
        if self.lang.startswith("zh"):
            return phrase.replace("} 例", "} " + _measure_word(self.subjects, self.lang))
        if self.lang != "en":
            return phrase
        subjects = self.subjects.replace("{", "{{").replace("}", "}}")
        phrase = phrase.replace("Observations", opening(subjects))
        phrase = phrase.replace("observations", subjects)
        phrase = phrase.replace("of the images", f"of the {subjects}")
        return phrase.replace("individual cases", f"individual {subjects}")


def with_outcome_named(tr: Translator, sample: Sample) -> Sample:
    """Return a sample with the names that another panel or figure gives to the same labels."""
    if sample.positive not in BARE_LABELS or not isinstance(tr, Prose):
        return sample
    for named in tr.outcomes:
        if (named.truth, named.cases) == (sample.truth, sample.cases) and sample.truth is not None:
            return sample._replace(positive=named.positive, negative=named.negative)
    return sample


def is_in_heading(tr: Translator, words: str) -> bool:
    """Whether the first sentence of the legend that is being written has these words."""
    return isinstance(tr, Prose) and words.casefold() in tr.heading.casefold()


def _measure_word(noun: str, lang: str) -> str:
    """Return the Chinese measure word that suits a noun."""
    fitting = (
        word for word, endings in _MEASURE_WORDS.items() if noun.endswith(tuple(endings.split()))
    )
    word = next(fitting, "个")
    return _TRADITIONAL.get(word, word) if lang == "zh-TW" else word


def listed(tr: Translator, items: Iterable[str]) -> str:
    """Return the distinct items as a list in prose, such as "a, b and c"."""
    return in_turn(tr, dict.fromkeys(items))


def in_turn(tr: Translator, items: Iterable[str]) -> str:
    """Return the items as a list in prose, in which one may come twice."""
    *others, last = items
    comma = ", " if tr.lang in SPACED else "、"
    conjunction = tr("{} and {}", "", "")
    if others and any(conjunction in item and "“" not in item for item in (*others, last)):
        # As in "Age and BMI, and Glucose", where a bare "and" would not show where a name ends.
        if tr.lang != "en":
            return comma.join([*others, last])
        separator = ", " if len(others) == 1 else "; "
        return separator.join([*others, f"and {last}"])
    return tr("{} and {}", comma.join(others), last) if others else last


def coordinated(tr: Translator, items: Iterable[str]) -> str:
    """Return the distinct clauses in a row. Only English joins them as it joins nouns."""
    if tr.lang == "en":
        return listed(tr, items)
    return tr("{}, {}", "", "").join(dict.fromkeys(items))


def either(tr: Translator, items: Iterable[str]) -> str:
    """Return the distinct items joined by "or"."""
    return tr("{} or {}", "", "").join(dict.fromkeys(items))


def models_in_prose(tr: Translator, names: Iterable[str]) -> str:
    """Return models' or cohorts' names as a list in prose."""
    names = list(names)
    peers = _with_peers(tr, names)
    is_ambiguous = len(peers) == 1 and names[0].casefold() in _MAY_NAME_A_MODEL
    if all(map(_is_plain_cohort, peers)) and not is_ambiguous:
        return cohorts_in_prose(tr, names)
    return listed(tr, each_model_in_prose(tr, names))


def _with_peers(tr: Translator, names: list[str]) -> set[str]:
    """Return these names, with the figure's other models if they are among them."""
    models = set(without_units(list(tr.models))) if isinstance(tr, Prose) else set()
    return models if models.issuperset(names) else set(names)


def without_units(names: list[str]) -> list[str]:
    """Return markers' names without their units, unless only those tell them apart."""
    bare_names = [split_unit(name)[0] for name in names]
    return bare_names if len(set(bare_names)) == len(set(names)) else names


def each_model_in_prose(tr: Translator, names: Iterable[str]) -> list[str]:
    """Return models' names as they stand within one sentence.

    In English, one such as "Cox model" gets its article. If one could be read as two, all are put
    in quotes.
    """
    given = list(names)
    names = without_units(given)
    if tr.lang != "en" or not names:
        return names
    peers = _with_peers(tr, names)
    all_models = list(tr.models) if isinstance(tr, Prose) else []
    are_models = peers.issubset(without_units(all_models))  # a level may be called "Full" too
    compound = {name for name in names if " and " in name or ", " in name}
    are_all_compound = all(" and " in name for name in names)
    is_beside_a_model = any(name.endswith(" model") for name in peers - compound)
    if compound and are_models and (are_all_compound or is_beside_a_model):
        plain = [name for name in names if name not in compound]
        words = dict(zip(plain, each_model_in_prose(tr, plain), strict=True))
        words |= {name: _quoted_model(name) for name in compound}
        return [words[name] for name in names]
    if compound:
        return [f"“{name}”" for name in names]

    new_names = _as_models(peers) if are_models else {name: name for name in peers}
    new_names |= _as_measurements([*given, *all_models])
    names = names_in_prose(tr, map(new_names.__getitem__, names), map(new_names.__getitem__, peers))
    return [f"the {name}" if needs_article(name, len(names) == 1) else name for name in names]


def _quoted_model(name: str) -> str:
    """Return a model's name that could be read as two, as in "the “Size and nodes” model"."""
    return f"the “{name.removesuffix(' model')}” model"


def _as_models(names: Collection[str]) -> dict[str, str]:
    """Return each model's name with the word "model", where it lacks that."""
    new_names = {name: as_a_model(name) for name in names}
    if len({name.lower() for name in new_names.values()}) < len(names):
        return {name: name for name in names}  # as with "Clinical" and "Clinical model"
    if any(name.endswith(" model") for name in new_names.values()):
        return {name: _ONLY.sub(r"\1-only model", new) for name, new in new_names.items()}
    return new_names


def _as_measurements(names: Iterable[str]) -> dict[str, str]:
    """Return the names that have a unit, and so are of variables, without it and in lower case."""
    parts = map(split_unit, names)
    return {name: in_lower_case(name) for name, unit in parts if unit}


def continued(sentence: str) -> str:
    """Return a sentence with no capital, to follow a comma. Names keep their case."""
    marker = re.match(r"(\w+)\S* values ", sentence)
    if marker and is_symbol(marker[1]):
        return sentence
    is_common = re.match("[A-Z][a-z](?![A-Z])|A ", sentence) and not is_proper(sentence)
    return sentence[0].lower() + sentence[1:] if is_common else sentence


def by_model(tr: Translator, models: Sequence[tuple[str, Iterable[str]]]) -> Iterator[str]:
    """Yield each of the models' sentences once, first those that hold for all.

    `models` has each one's name and sentences. A sentence that holds only for some names them.
    """
    names_of_sentence: dict[str, list[str]] = {}
    for number, (name, sentences) in enumerate(models, 1):
        for sentence in dict.fromkeys(sentences):
            names_of_sentence.setdefault(sentence, []).append(name or f"{tr('Model')} {number}")

    shared_first = sorted(names_of_sentence.items(), key=lambda pair: len(pair[1]) < len(models))
    for sentence, names in shared_first:
        if len(names) == len(models):
            yield sentence
        else:
            yield tr("{}, {}", tr("For {}", models_in_prose(tr, names)), continued(sentence))


def joined(tr: Translator, sentences: Iterable[str]) -> str:
    """Join the sentences that are not empty, with spaces if the language has them."""
    space = " " if tr.lang in SPACED else ""
    return space.join(filter(None, sentences))


def clauses(tr: Translator, items: Iterable[str]) -> str:
    """Join the items with the language's semicolon."""
    return tr("{}; {}", "", "").join(items)


def plural(tr: Translator, english: str) -> str:
    """Return a subject such as "Confusion matrix" in the plural, if its last word has one."""
    if tr.lang != "en":
        return tr(english)
    *words, noun = english.split()
    return " ".join([*words, _PLURALS.get(noun, noun)])


def metric_in_prose(tr: Translator, metric: Metric | str) -> str:
    """Return a metric's name for the middle of a sentence.

    It loses its capital, unless it is a person's name, an abbreviation or the user's own.
    """
    metric = as_metric(metric)
    if metric.name in _PROSE_NAMES and not metric.is_users:
        return tr(_PROSE_NAMES[metric.name])
    if metric.label == "F1" and not metric.is_users:
        return tr("F1 score")
    if metric.name.endswith(" ratio") and not metric.is_users:
        return plural(tr, metric.label).lower()
    name = tr.metric(metric)
    is_common_noun = (
        name[1:2].islower()
        and not is_proper(name)
        and not (metric.keeps_capital or metric.is_users)
    )
    return name[0].lower() + name[1:] if is_common_noun else name


def cohort_in_prose(tr: Translator, name: str) -> str:
    """Return words for the rows of a level, such as "the development cohort" for "Development"."""
    if tr.lang == "en" and not _is_plain_cohort(name) and _NAMED_COHORT.fullmatch(name):
        return name if "'s " in name else f"the {name_in_prose(tr, name)}"
    if tr.lang != "en" or not _is_plain_cohort(name):
        return name
    words = ["training" if word == "train" else word for word in name.casefold().split()]
    if words[-1] not in _COHORT_NOUNS:
        words.append("set" if words[-1].startswith(("train", "test")) else "cohort")
    return " ".join(["the", *words])


def _is_plain_cohort(name: str) -> bool:
    """Whether a name has only the usual words for a data set, as "External validation" has."""
    words = name.casefold().split()
    if words in ([], ["temporal"]):  # which is also a lobe
        return False
    return words[0] in _COHORTS and set(words) <= {*_COHORTS, *_COHORT_NOUNS}


def cohorts_in_prose(tr: Translator, names: Iterable[str]) -> str:
    """Return words such as "the internal validation and external validation cohorts"."""
    cohorts = [cohort_in_prose(tr, name) for name in dict.fromkeys(names)]
    matches = [re.fullmatch("the (.+) cohort", cohort) for cohort in cohorts]
    kinds = [match[1] for match in matches if match]
    return (
        f"the {listed(tr, kinds)} cohorts"
        if len(kinds) == len(cohorts) > 1
        else listed(tr, cohorts)
    )


def is_cohort(name: str) -> bool:
    """Whether a level's name is that of a data set, such as "Validation", and not a subgroup's."""
    is_named = bool(_NAMED_COHORT.fullmatch(name)) or name.endswith(_CHINESE_COHORT_ENDINGS)
    return is_named or _is_plain_cohort(name)


def are_cohorts(variable: str, levels: Iterable[str]) -> bool:
    """Whether a variable's levels are data sets, as their names or its own name may show."""
    if variable.casefold() in ("cohort", "dataset", "data set", *_CHINESE_COHORT_NOUNS):
        return True
    levels = list(levels)
    if not all(map(is_cohort, levels)):
        return False
    if variable.casefold() in ("", "split", "subset", *_COHORT_NOUNS):
        return True
    # The variable says more of "Internal" and "External" fixation, or of a "Male cohort".
    are_in_doubt = all(level.casefold() in ("internal", "external", "temporal") for level in levels)
    is_any_named_freely = any(
        _NAMED_COHORT.fullmatch(level) and not _is_plain_cohort(level) for level in levels
    )
    return not (are_in_doubt or is_any_named_freely)


def by_level(tr: Translator, subject: str, variable: str, levels: Iterable[str]) -> str:
    """Return words such as "Curves according to sex", or "Curves in each cohort"."""
    levels = list(levels)
    if are_cohorts(variable, levels):
        are_sets = all(cohort_in_prose(tr, level).endswith((" set", "集")) for level in levels)
        return tr("{} in each data set" if are_sets else "{} in each cohort", subject)
    if variable:
        return according_to(tr, subject, variable)
    return tr("{} in each subgroup", subject)


def according_to(tr: Translator, subject: str, variable: str) -> str:
    """Return words such as "Curves according to sex"."""
    grouping = grouping_in_prose(tr, variable)
    if tr.lang.startswith("zh") and grouping.endswith(("组", "組")):  # 按治疗组分组 would stutter
        return tr("{} in each {}", subject, grouping)
    return tr("{} according to {}", subject, grouping)


def grouping_in_prose(tr: Translator, variable: str) -> str:
    """Return the name of a variable that makes groups, as it follows "according to"."""
    name = variable_in_prose(tr, split_unit(variable)[0])
    # The Chinese phrase has the word for grouping, with which a variable's name may end too.
    return re.sub("(?<=..)(分组|分組|组别|組別)$", "", name)


def opening(words: str) -> str:
    """Return words with the capital that opens a sentence. Names such as mIoU keep their case."""
    return words[0].upper() + words[1:] if words.split()[0].islower() else words


def times_in_words(tr: Translator, horizons: Iterable[Any]) -> str:
    """Return horizons as a list in prose, such as "1, 3 and 5 years"."""
    times = dict.fromkeys((horizon.time, horizon.unit) for horizon in horizons)
    units = {unit for _, unit in times}
    if len(units) > 1:
        return listed(tr, (tr.time(time, unit) for time, unit in times))
    return times_with_unit(tr, [time for time, _ in times], *units)


def times_with_unit(tr: Translator, times: Sequence[float], unit: str | None) -> str:
    """Return times as a list in prose. English gives their unit only once."""
    *earlier, last = times
    if tr.lang != "en" or unit is None:
        return listed(tr, (tr.time(time, unit) for time in times))
    return listed(tr, [*(tr.plain(f"{time:.6g}") for time in earlier), tr.time(last, unit)])


def at_times(tr: Translator, subject: str, times: str) -> str:
    """Return words such as "calibration at 3 years"; with no new times, the subject alone."""
    is_said = isinstance(tr, Prose) and times == tr.horizon
    return tr("{} at {}", subject, times) if times and not is_said else subject


def without_stop(tr: Translator, sentence: str) -> str:
    """Return a sentence without its full stop, so that a clause can follow."""
    return sentence.removesuffix(tr("{}.", ""))


def are_distinct(names: Collection[str | None]) -> bool:
    """Whether each panel has a name, and one of its own."""
    return all(names) and len(set(names)) == len(names)


def with_letters(tr: Translator, names: Mapping[str, str]) -> str:
    """Return words such as "sex (a) and age (b)", from each panel's name by its letter."""
    return listed(tr, (tr("{} ({})", name, letter) for letter, name in names.items()))
