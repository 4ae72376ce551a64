"""Users' names of variables, models and classes, for the middle of an English sentence.

A name that heads an axis has a capital, which prose drops unless the name is a proper one. Only a
list can tell "Random forest" from "Wells score". A model or a group may be called anything, so a
name that is not on the list stays as typed. A variable is seldom a proper name, so it keeps its
capital only if it is known as one, or has the form of one.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import takewhile
from typing import Literal

from evalplots._plots._shared.translations import Translator

_WORD = re.compile(r"[^\s\-–/(),]+")
_CAPITALISED = re.compile("[A-Z][a-z]+")
# A bare "oma" would also fit Oklahoma.
_OMA_ENDINGS = ("noma", "lioma", "phoma", "rcoma", "ucoma", "stoma", "atoma")
_CONDITION_ENDINGS = (
    *_OMA_ENDINGS,
    "osis",
    "itis",
    "emia",
    "pathy",
    "penia",
    "plasia",
    "tension",
    "algia",
    "rrhage",
    "plegia",
)
_DRUG_ENDINGS = (
    *("azole", "cillin", "icine", "mab", "mycin"),
    *("olol", "parin", "platin", "statin", "tinib"),
)
_NOUN_ENDINGS = (
    *_CONDITION_ENDINGS,
    *_DRUG_ENDINGS,
    *(
        "ation",
        "ction",
        "ssion",
        "ology",
        "therapy",
        "graphy",
        "metry",
        "scopy",
        "ectomy",
    ),
)
_PROFESSION_ENDINGS = (
    *("logist", "iatrist", "metrist", "scopist", "therapist"),
    *("grapher", "trician", "chnician"),
)
_ABSTRACT_ENDINGS = ("ance", "ence", "ility", "ivity", "ment", "ness", "sion", "tion")
_LONGEST_PLACE = 8  # with such an ending, as Florence has
_CHINESE_CONDITIONS = re.compile("复发|进展|转移|復發|進展|轉移")
# The events whose composite with death has a usual name.
_RECURRENCE = "(?:disease |distant )?(?:progression|recurrence|relapse|metastasis)"
_OR_DEATH = re.compile(
    f"(?P<first>{_RECURRENCE}) or death|death or (?P<last>{_RECURRENCE})", re.IGNORECASE
)
_CHINESE_OR_DEATH = re.compile(f"(?:疾病)?(?P<first>{_CHINESE_CONDITIONS.pattern})或死亡")
_CHINESE_DISEASE = re.compile(
    ".+(?:[癌瘤炎病症]|硬化|结核|結核|结节|結節|增生|积液|積液|囊肿|囊腫|感染|梗死|出血)"
)
_ADJECTIVE_ENDINGS = ("al", "ary", "ated", "ic", "ised", "ive", "ized", "oid", "ous", "ular")
_SURE_ADJECTIVE_ENDINGS = ("omic", "omics", "ical", "etic", "tional", "ative", "cular")
_UNIT = (
    r"[A-Za-zµμ]{0,4}(?:g|mol|U|Eq|L|m|copies|cells)/(?:\d*[a-zµμ]|L)\S*"  # mAU/mL, but not PET/CT
    r"|[×x]? ?10\S*/L|mmHg|[mcµμ]m[²³]?|m[Ls]|kg|kPa|HU|%|years|months|weeks|days|岁"
    r"|s|seconds|min|minutes|h|hours|bpm|/min|mm/h|[cm]?m/s|fL|[mµμp]?g|dB|°C|℃|points"
    r"|mL/min/1\.73 ?m[²2]|cmH[2₂]O|秒|分|次/分|次/min|天|小[时時]"
)
_WITH_UNIT = re.compile(rf"(?P<name>.+?) ?[(（](?P<unit>{_UNIT})[)）]")
_LONGEST_SYMBOL = 3  # such as "Hb" or "Plt"
_NETWORKS = ("ANN", "CNN", "DNN", "LSTM", "MLP", "RNN")
BARE_OUTCOMES = (  # names of a column or a value, which do not say what the outcome is
    *("y", "e", "endog", "cens", "status", "event", "outcome", "endpoint", "label", "target"),
    *("yes", "true", "false"),
)
BARE_LABELS = {"1", "True", "yes", "Yes", "是"}  # names of a positive class that say nothing
_ENDPOINT = re.compile(r"(?i:survival|mortality|free|time to)|\b[A-Z]{1,3}S\b|生存|생존")
_DEATH = re.compile(
    r"(?i)(?<![a-z])(?:deaths?|died|dead|deceased|dying|expired|fatal|lethal|os|vital)(?![a-z])"
    "|[死亡]|病故|去世|사망"
)
_ANY_DEATH = re.compile(
    "(?i)all[ -]cause (?:death|mortality)|death from (?:any cause|all causes)|(?:全因)?死亡"
)
_ACRONYM_AND_WORD = re.compile("[A-Z]{2,}-[A-Z][a-z]")  # as in "AKI-Risk model"
_OTHER_LINKS = {
    "and",
    "or",
    "awaiting",
    "despite",
    "during",
    "following",
    "post",
    "requiring",
    "while",
}
_NUMBERED = re.compile(r".* (\d+|[A-Z]|[IVX]+)")  # such as "Model 2", which is a name as it stands

LabelKind = Literal["noun", "act", "adjective", "died", "kind of death", "unknown"]


@cache
def _words(kind: str) -> frozenset[str]:
    """Return the words of one section of the list."""
    text = files(__package__).joinpath("words.txt").read_text("utf-8")
    sections = dict(re.findall(r"^\[(\w+)\].*\n([^\[]*)", text, re.MULTILINE))
    return frozenset(sections[kind].split())


def names_in_prose(tr: Translator, names: Iterable[str], peers: Iterable[str] = ()) -> list[str]:
    """Return the names without their capitals, apart from those that might be proper names.

    Single words are labels, which all stay as typed if one does, here or among their `peers`.
    """
    names = list(names)
    if tr.lang != "en":
        return names
    labels = {name for name in (*names, *peers) if " " not in name}
    if None not in map(_without_capitals, labels):
        labels = set()
    return [name if name in labels else _without_capitals(name) or name for name in names]


def classes_in_prose(tr: Translator, names: Iterable[str]) -> list[str]:
    """Return the names of classes, of which even "Mild" needs no capital beside "No disease"."""
    names = list(names)
    are_plain = all(_without_capitals(name) or _is_common(name) for name in names)
    return variables_in_prose(tr, names) if are_plain else names_in_prose(tr, names)


def as_a_model(name: str) -> str:
    """Return a model's name such as "Combined" with the noun that it lacks; any other as it is."""
    if name.endswith("-based"):
        return f"{name} method"
    return f"{name.lower()} model" if name.lower() in _words("models") else name


def name_in_prose(tr: Translator, name: str) -> str:
    """Return one name without its capital, unless it might be a proper name."""
    return names_in_prose(tr, [name])[0]


def variable_in_prose(tr: Translator, name: str) -> str:
    """Return the name of a variable or an event without its capital, unless it seems to need it."""
    return in_lower_case(name) if tr.lang == "en" else name


def in_lower_case(name: str) -> str:
    """Return a variable's or an event's name as English prose has it."""
    known = _without_capitals(name)
    if known is not None:
        return known
    first, *others = _WORD.findall(name)
    has_later_capital = any(_CAPITALISED.fullmatch(word) and not is_proper(word) for word in others)
    is_eponym = bool(others) and others[0] in _words("named") and not _is_common(first)
    if has_later_capital or is_eponym or is_symbol(first):
        return name
    return name.replace(first, first.lower(), 1)


def is_symbol(word: str) -> bool:
    """Whether a word has the form of a symbol, such as "Hb", and is no common word."""
    is_short = len(word) <= _LONGEST_SYMBOL or not re.search("[aeiouy]", word.lower())
    return is_short and not _is_common(word)


def variables_in_prose(tr: Translator, names: Iterable[str]) -> list[str]:
    """Return each of these variables' names as `variable_in_prose` does."""
    return [variable_in_prose(tr, name) for name in names]


def split_unit(name: str) -> tuple[str, str]:
    """Split a marker's name such as "CRP (mg/L)" from its unit, which is "" if there is none."""
    parts = _WITH_UNIT.fullmatch(name)
    if parts is None or _is_no_unit(name):
        return name, ""
    return parts["name"], re.sub("^[×x]? ?(?=10)", "× ", parts["unit"])  # as in 6.1 × 10⁹/L


def _is_no_unit(name: str) -> bool:
    """Whether a name's last bracket is a plural's or a minimum's, as in "Node(s)", and no time."""
    is_in_doubt = re.search(r"(?:[a-z]\(s|[(（]min)[)）]$", name)
    is_of_a_time = re.search(r"(?i)\b(?:time|duration|latency|delay)(?![\w-])|时间|時間", name)
    return bool(is_in_doubt) and not is_of_a_time


def is_proper(text: str) -> bool:
    """Whether a text opens with a proper name that is common in our users' fields."""
    first = _WORD.match(text)
    return bool(first and first[0].removesuffix("'s").lower() in _words("proper"))


def _without_capitals(name: str) -> str | None:
    """Return a name as prose has it, or None if it has a capital that may be needed."""
    words = _WORD.findall(name)
    capitalised = [word for word in words if _CAPITALISED.fullmatch(word) and not is_proper(word)]
    is_part_of_a_name = len(words) > 1 and not name.count(" ") and words[0] not in capitalised
    is_part_of_a_name |= bool(_ACRONYM_AND_WORD.match(name))
    if not capitalised or is_part_of_a_name or _NUMBERED.fullmatch(name):
        return name
    if len(words) == 1 and words[0].lower() in _words("modifiers"):  # "Clinical" alone is a label
        return None
    # In "Hormonal therapy", the ending and the noun show that the first word is an adjective.
    is_adjective = (
        len(words) > 1 and words[0].endswith(_ADJECTIVE_ENDINGS) and _is_plain_noun(words[-1])
    )
    is_adjective |= len(words) > 1 and words[0].endswith(_SURE_ADJECTIVE_ENDINGS)  # Genomic model
    if not all(_is_common(word) or (is_adjective and word == words[0]) for word in capitalised):
        return None
    return _WORD.sub(lambda word: word[0].lower() if word[0] in capitalised else word[0], name)


def _is_noun(word: str) -> bool:
    """Whether a word is a common noun that we know."""
    word = word.lower()
    nouns = _words("nouns") | _words("conditions") | _words("counted")
    is_abstract = len(word) > _LONGEST_PLACE and word.endswith(_ABSTRACT_ENDINGS)
    is_listed = word in nouns or word.removesuffix("s") in nouns
    return is_listed or is_abstract or word.endswith((*_NOUN_ENDINGS, *_PROFESSION_ENDINGS))


def _is_plain_noun(word: str) -> bool:
    """Whether a word is a noun in lower case, and not one that follows names, as "score" does."""
    return word.islower() and _is_noun(word) and word not in _words("counted")


def _is_common(word: str) -> bool:
    """Whether a word is one that we know to need no capital."""
    return _is_noun(word) or word.lower() in _words("modifiers") | _words("states")


def needs_article(name: str, is_alone: bool) -> bool:
    """Whether a name such as "Cox model" takes "the". "Random forest" does so outside a list."""
    words = name.split()
    if not words or words[0].lower() in ("the", "our", "a", "an", "my", "no"):
        return False
    last = words[-1]
    if is_alone and len(words) > 1 and last in ("forest", "tree", "machine"):
        return True
    if last in _NETWORKS:
        return is_alone or len(words) > 1
    return last.islower() and (last in _words("counted") or last.endswith(_PROFESSION_ENDINGS))


def kind_of_label(label: str) -> LabelKind:
    """Return how an outcome's name fits a sentence: as what one has, or as what one is."""
    words = label.lower().split()
    if not words or _words("links").intersection(words):
        return "unknown"
    if words in (["died"], ["dead"], ["deceased"], ["death"], ["mortality"]):
        return "died"
    if words[-1] == "death" and "or" not in words:
        return "kind of death"
    if len(words) == 1 and words[0] in _words("states"):
        return "adjective"
    if words[-1] in _words("acts"):
        return "act"
    is_condition = words[-1] in _words("conditions") or words[-1].endswith(_CONDITION_ENDINGS)
    return "noun" if is_condition else "unknown"


def is_known_event(label: str) -> bool:
    """Whether an outcome's name is that of a death, or of a condition that we know."""
    is_death = label.lower() in ("death", "mortality")
    return is_death or kind_of_label(label) in ("noun", "act", "kind of death")


def can_be_predicted(tr: Translator, label: str) -> bool:
    """Whether an outcome's name can follow "predicting". An adjective such as 恶性 cannot."""
    is_cjk_noun = not label.isascii() and not label.endswith(("性", "异常", "異常", "组", "組"))
    return is_known_event(label) or (tr.lang != "en" and is_cjk_noun)


def are_two_diseases(tr: Translator, positive: str, negative: str) -> bool:
    """Whether the other class is a disease too, and not just the absence of the first."""
    if positive.casefold() in negative.casefold() or re.match("(?i)non|other|[无無非未]", negative):
        return False
    if tr.lang == "en":
        return kind_of_label(positive) == kind_of_label(negative) == "noun"
    return all(_CHINESE_DISEASE.fullmatch(name) for name in (positive, negative))


def is_noun_phrase(label: str) -> bool:
    """Whether an outcome's name can follow a preposition, as in "odds ratios for preterm birth"."""
    if is_known_event(label):
        return True
    words = label.lower().split()
    is_one_word = len(words) == 1 and label.islower() and not label.endswith(_ABSTRACT_ENDINGS)
    is_column_name = "_" in label or " = " in label or is_one_word
    if not words or is_column_name or not re.search("[a-z]{3}", label.lower()):
        return False
    is_clause = words[0] in _words("links") or label.lower() in BARE_OUTCOMES
    # The words before a link decide, as in "Loss of vision" and "Died in hospital".
    head = [*takewhile(lambda word: word not in _words("links"), words)] or words
    is_adjective = head[-1].endswith(("dead", "ive", "ous")) or head[-1] in _words("states")
    has_participle = any(word.endswith("ed") for word in (head[0], head[-1]))
    return not (is_clause or is_adjective or has_participle)


def is_endpoint(name: str) -> bool:
    """Whether a name is one such as "overall survival" or "PFS", which nobody suffers."""
    return bool(_ENDPOINT.search(name))


def is_condition(event: str) -> bool:
    """Whether an event is a condition that we know."""
    is_chinese_condition = bool(_CHINESE_CONDITIONS.search(event)) and not is_endpoint(event)
    return kind_of_label(event) in ("noun", "act") or is_chinese_condition


def is_any_death(event: str) -> bool:
    """Whether an event is death from any cause."""
    return kind_of_label(event) == "died" or bool(_ANY_DEATH.fullmatch(event))


def _ends_in_its_subject(words: list[str]) -> bool:
    """Whether the last word names the event. In "death on dialysis", it is only the setting."""
    return bool(words) and (_words("links") | _OTHER_LINKS).isdisjoint(words)


def is_procedure(event: str) -> bool:
    """Whether an event is one that a patient undergoes, such as "liver transplantation"."""
    words = event.lower().split()
    if not _ends_in_its_subject(words):
        return False
    return words[-1] in _words("procedures") or words[-1].endswith(("ectomy", "ostomy", "plasty"))


def is_disease(event: str) -> bool:
    """Whether an event is one that a patient develops, such as "type 2 diabetes"."""
    words = event.lower().split()
    if not _ends_in_its_subject(words):
        return False
    is_listed = words[-1] in _words("diseases") or words[-2:] == ["heart", "failure"]
    is_lookalike = words[-1] in ("anastomosis", "diagnosis", "prognosis", "stoma")
    return is_listed or (words[-1].endswith(_CONDITION_ENDINGS) and not is_lookalike)


def is_tumour(label: str) -> bool:
    """Whether a label is a kind of tumour, such as "melanoma" or "lung cancer"."""
    return kind_of_label(label) == "noun" and label.lower().endswith(("cancer", *_OMA_ENDINGS))


def is_survivable(event: str) -> bool:
    """Whether to be free of an event is more than to survive. So it is of any but a death."""
    if is_condition(event):
        return not is_any_death(event)
    if not event or event.casefold() in BARE_OUTCOMES or is_endpoint(event):
        return False
    return not _DEATH.search(event) or bool(re.search(" or |或", event))


def endpoint_of(tr: Translator, event: str) -> str:
    """Return a name such as "relapse-free survival" for "relapse or death"; "" if there is none."""
    if tr.lang == "en" and (parts := _OR_DEATH.fullmatch(event)):
        condition = variable_in_prose(tr, parts["first"] or parts["last"])
        return f"{condition.removeprefix('disease ')}-free survival"
    if tr.lang.startswith("zh") and (parts := _CHINESE_OR_DEATH.fullmatch(event)):
        return tr("{}-free survival", parts["first"])
    if tr.lang == "en" and re.fullmatch(_RECURRENCE, event, re.IGNORECASE):
        return tr("freedom from {}", variable_in_prose(tr, event))
    if tr.lang.startswith("zh") and _CHINESE_CONDITIONS.fullmatch(event):
        return tr("freedom from {}", event)
    return ""


def is_composite(event: str) -> bool:
    """Whether an event is a recurrence or death, whose absence counts as a kind of survival."""
    return bool(_OR_DEATH.fullmatch(event) or _CHINESE_OR_DEATH.fullmatch(event))


def are_people(subjects: str) -> bool:
    """Whether the things that are counted, such as "older women", are people."""
    return subjects.lower().rpartition(" ")[2] in _words("people")
