"""Everything that the library writes on a figure, in each language."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared.numbers import NumberPrinter
from evalplots.metrics import Estimate

AS_GIVEN = "as given:"  # before the name of a user's metric, which may be one of those below
_METRICS = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "average_precision": "Average precision",
    "balanced_accuracy": "Balanced accuracy",
    "brier": "Brier score",
    "log_loss": "Log loss",
    "lr_negative": "LR−",
    "lr_positive": "LR+",
    "quadratic_kappa": "Quadratic kappa",
    "cost": "Cost per case",
    "net_benefit": "Net benefit",
    "score": "Score",
    "c_index": "C index",
    "dice": "Dice",
    "hd95": "HD95",
    "assd": "ASSD",
    "ece": "ECE",
    "eer": "EER",
    "f1": "F1",
    "ici": "ICI",
    "intercept": "Intercept",
    "observed_expected": "O/E",
    "partial_auc": "Partial AUC",
    "slope": "Slope",
    "flagged": "Proportion flagged",
    "kappa": "Cohen's kappa",
    "mcc": "MCC",
    "npv": "NPV",
    "ppv": "PPV",
    "precision": "Precision",
    "recall": "Recall",
    "roc_auc": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}


@cache
def translations() -> dict[str, dict[str, str]]:
    """Each English phrase's row, from all the tables in the folder `phrases`."""
    tables = files(__package__).joinpath("phrases").iterdir()
    texts = (table.read_text("utf-8") for table in tables if table.name.endswith(".tsv"))
    rows = (row for text in texts for row in csv.DictReader(text.splitlines(), delimiter="\t"))
    return {row["en"]: row for row in rows}


def translator(state: AxesState) -> "Translator":
    return Translator(state.number_format, state.lang)


@dataclass(frozen=True)
class Translator(NumberPrinter):
    """Call it with the English, which must be in one of the tables, and what fills its braces."""

    lang: str

    def __call__(self, english: str, *fields: object) -> str:
        return translations()[english][self.lang].format(*fields)

    def metric(self, name: str) -> str:
        """A built-in metric's name in this language; any other as the user gave it."""
        if name in _METRICS:
            return self(_METRICS[name])
        return escape_mathtext(name.removeprefix(AS_GIVEN))

    def of_class(self, name: str) -> str:
        """A class's name where a bare number could be taken for a value."""
        return self("Class {}", name) if name.lstrip("-").isdecimal() else name

    def measure(self, ratio: str, *, short: bool = False) -> str:
        abbreviations = {"odds ratio": "OR", "risk ratio": "RR", "hazard ratio": "HR"}
        return (
            abbreviations[ratio] if short and ratio in abbreviations else self(ratio.capitalize())
        )

    def overlap(self, measure: str) -> str:
        return self("IoU") if measure == "iou" else f"{measure[0].upper()}IoU"

    def time(self, time: float, unit: str | None) -> str:
        """ "5 years", "1 year", or "t = 1825" where there is no unit."""
        number = self.plain(f"{time:.6g}")
        if unit is None:
            return f"t = {number}"
        is_one = time == 1 and unit in ("years", "months", "weeks", "days", "hours")
        return f"{number} {escape_mathtext(unit[:-1] if is_one else unit)}"

    def at_horizon(self, label: str, sample: Any) -> str:
        """A label, with the horizon if the cases have one."""
        horizon = sample and sample.horizon
        return (
            self("{} at {}", label, self.time(horizon.time, horizon.unit))
            if horizon and horizon.time
            else label
        )

    def level(self, level: float) -> str:
        return self("{} CI", self.percentage(level))

    def header(self, name: str, level: float | None) -> str:
        """What stands over a column of estimates."""
        return name if level is None else f"{name} ({self.level(level)})"

    def span(self, low: str, high: str, *, signed: bool = False) -> str:
        separator = self.style.separator or "–"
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
        """ "0.75 (0.53–0.89)", or with `level`, "0.75 (95% CI 0.53–0.89)".

        `form` prints a number. `signed` is for a column in which some limits may be negative.
        """
        if not estimate.has_interval or estimate.level is None:
            return form(estimate.value)
        ends = (form(limit).removesuffix("%") for limit in (estimate.low, estimate.high))
        limits = self.span(*ends, signed=signed)
        prefix = f"{self.level(estimate.level)} " if level else ""
        return f"{form(estimate.value)} ({prefix}{limits})"
