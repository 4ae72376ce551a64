"""Everything that the library writes on a figure, in each language."""

import csv
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from evalplots._canvas.state import AxesState, states_in
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.numbers import NumberPrinter
from evalplots.metrics import Estimate
from evalplots.metrics._comparison.declarations import built_in
from evalplots.metrics._comparison.kinds.base import Metric

# Beside sensitivity and specificity, a threshold has another name, though a threshold probability
# has not. Chinese clinicians also have their own names for the four counts.
_CLINICAL_WORDS = {
    "zh": {"阈值(?!概率)": "截断值", "(?<=[真假])正例": "阳性", "(?<=[真假])反例": "阴性"},
    "zh-TW": {"閾值(?!機率)": "切點"},
    "ja": {"閾値(?!確率)": "カットオフ値"},
}
_COUNTED_MONTHS = {"zh-TW": "個月", "ja": "か月"}
SPACED = ("en", "ko")  # the languages that have spaces between words
_CJK = "[\u3041-\u30ff\u4e00-\u9fff]"
_SEAM = re.compile(rf"(?<={_CJK})\0+(?=[A-Za-z0-9(])|(?<=[A-Za-z0-9%)²])\0+(?={_CJK})")
# A phrase has a space beside a field that is usually a number, which a Chinese name does not need.
_NEEDLESS_SPACE = re.compile(rf"(?<={_CJK})(\0+ \0*| \0+)(?={_CJK})")


@cache
def translations() -> dict[str, dict[str, str]]:
    """Each English phrase's row, from all the tables in the folder `phrases`."""
    tables = files(__package__).joinpath("phrases").iterdir()
    texts = (table.read_text("utf-8") for table in tables if table.name.endswith(".tsv"))
    rows = (row for text in texts for row in csv.DictReader(text.splitlines(), delimiter="\t"))
    return {row["en"]: row for row in rows}


def as_metric(metric: Metric | str) -> Metric:
    """In the plots' code, a string stands for the built-in metric of that name."""
    return built_in(metric) if isinstance(metric, str) else metric


def translator(state: AxesState) -> "Translator":
    """Return a translator for the language and the number format of an Axes."""
    is_clinical = state.lang in _CLINICAL_WORDS and speaks_of_cut_offs(states_in(state.ax.figure))
    return Translator(state.number_format, state.lang, is_clinical)


def speaks_of_cut_offs(states: Iterable[AxesState]) -> bool:
    """Whether every plot that has a threshold shows sensitivity and specificity at it."""
    with_thresholds = [layer for state in states for layer in state.layers if layer.points()]
    return bool(with_thresholds) and all(layer.is_clinical for layer in with_thresholds)


@dataclass(frozen=True)
class Translator(NumberPrinter):
    """Call it with the English, which must be in one of the tables, and what fills its braces.

    Numbered braces tell apart phrases that are alike only in English, such as "{} for {}" (a value
    for a model) and "{0} for {1}" (a figure of a model).
    """

    lang: str
    is_clinical: bool = False  # whether thresholds go with sensitivity and specificity

    def __call__(self, english: str, *fields: object) -> str:
        if self.lang in SPACED:
            return self.phrase(english).format(*fields)
        # Where a field's Latin word or number meets Chinese or Japanese, a space parts them.
        text = self.phrase(english).format(*(f"\0{field}\0" for field in fields))
        text = _NEEDLESS_SPACE.sub("", text)
        return _SEAM.sub(" ", text).replace("\0", "")

    def phrase(self, english: str) -> str:
        """Return a phrase in this language, with its braces unfilled."""
        phrase = translations()[english][self.lang]
        if self.is_clinical:
            for usual, clinical in _CLINICAL_WORDS.get(self.lang, {}).items():
                phrase = re.sub(usual, clinical, phrase)
        return phrase

    def metric(self, metric: Metric | str) -> str:
        """A metric's label in this language, or as the user gave it."""
        metric = as_metric(metric)
        if metric.is_users:
            return escape_mathtext(metric.label)
        return self(metric.label, *metric.label_fields)

    def of_class(self, name: str) -> str:
        """A class's name where a bare number could be taken for a value."""
        return self("Class {}", name) if name.lstrip("-").isdecimal() else name

    def measure(self, ratio: str, *, short: bool = False) -> str:
        """Return the name of a ratio such as "odds ratio"; if `short`, its abbreviation."""
        abbreviations = {"odds ratio": "OR", "risk ratio": "RR", "hazard ratio": "HR"}
        if short and ratio in abbreviations:
            return abbreviations[ratio]
        return self(ratio.capitalize())

    def overlap(self, measure: str) -> str:
        """Return the label of a measure of overlap, such as "IoU" or "GIoU"."""
        return self("IoU") if measure == "iou" else f"{measure[0].upper()}IoU"

    def time(self, time: float, unit: str | None) -> str:
        """Return a time such as "5 years", "1 year", or "t = 1825" where there is no unit."""
        number = self.plain(f"{time:.6g}")
        if unit is None:
            return f"t = {number}"
        if unit == "月":  # "12 月" would be December
            unit = _COUNTED_MONTHS.get(self.lang, "个月")
        is_one = time == 1 and unit in ("years", "months", "weeks", "days", "hours")
        return f"{number} {escape_mathtext(unit[:-1] if is_one else unit)}"

    def time_unit(self, unit: str) -> str:
        """Return a unit for an axis or a header, which says 月 where a sentence has 个月."""
        return escape_mathtext(unit.lstrip("个個") or unit)

    def at_horizon(self, label: str, sample: Any) -> str:
        """A label, with the horizon if the cases have one."""
        horizon = sample.horizon if sample else None
        if horizon and horizon.time:
            return self("{} at {}", label, self.time(horizon.time, horizon.unit))
        return label

    def level(self, level: float) -> str:
        """Return a confidence level's label, such as "95% CI"."""
        return self("{} CI", self.percentage(level))

    def header(self, name: str, level: float | None) -> str:
        """Return the header of a column of estimates, such as "AUC (95% CI)"."""
        return name if level is None else f"{name} ({self.level(level)})"

    def span(self, low: str, high: str, *, signed: bool = False) -> str:
        """Join two numbers into a range. `signed` says that its column may have negative ones."""
        separator = self.style.separator or ("～" if self.lang.startswith("zh") else "–")
        has_sign = signed or re.search("[−<>∞]", low + high)
        if has_sign and separator.strip() in "-–—":  # it would read as a minus
            return self("{} to {}", low, high)
        return low + separator + high

    def estimate(
        self,
        estimate: Estimate,
        form: Callable[[float], str],
        *,
        level: bool = False,
        signed: bool = False,
    ) -> str:
        """Return text such as "0.75 (0.53–0.89)", or with `level`, "0.75 (95% CI 0.53–0.89)".

        `form` prints a number. `signed` is for a column in which some limits may be negative.
        """
        if not estimate.has_interval or estimate.level is None:
            return form(estimate.value)
        ends = (form(limit).removesuffix("%") for limit in (estimate.low, estimate.high))
        limits = self.span(*ends, signed=signed)
        prefix = f"{self.level(estimate.level)} " if level else ""
        return f"{form(estimate.value)} ({prefix}{limits})"
