"""Everything that the library writes on a figure, in each language."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files

from evalplots._canvas.text import escape_mathtext
from evalplots._plots._shared import numbers
from evalplots.metrics import Estimate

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
    "f1": "F1",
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
    lines = files(__package__).joinpath("translations.tsv").read_text(encoding="utf-8").splitlines()
    return {row["en"]: row for row in csv.DictReader(lines, delimiter="\t")}


@dataclass(frozen=True)
class Translator:
    """Call it with the English, which must be in translations.tsv, and what fills its braces."""

    lang: str

    def __call__(self, english: str, *fields: object) -> str:
        return translations()[english][self.lang].format(*fields)

    def metric(self, name: str) -> str:
        """A built-in metric's name in this language; any other as the user gave it."""
        return self(_METRICS[name]) if name in _METRICS else escape_mathtext(name)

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

    def level(self, level: float) -> str:
        return self("{} CI", numbers.level(level))

    def header(self, name: str, level: float | None) -> str:
        """What stands over a column of estimates."""
        return name if level is None else f"{name} ({self.level(level)})"

    def span(self, low: str, high: str, *, signed: bool = False) -> str:
        dash = low[0].isdigit() and high[0].isdigit() and not signed  # it would read as a minus
        return f"{low}–{high}" if dash else self("{} to {}", low, high)

    def estimate(
        self,
        estimate: Estimate,
        form: int | Callable[[float], str],
        *,
        level: bool = False,
        signed: bool = False,
    ) -> str:
        """ "0.75 (0.53–0.89)", or with `level`, "0.75 (95% CI 0.53–0.89)".

        `form` prints a number, or is the decimals of a proportion. `signed` is for a column in
        which some limits may be negative.
        """
        form = partial(numbers.proportion, decimals=form) if isinstance(form, int) else form
        if not estimate.has_interval or estimate.level is None:
            return form(estimate.value)
        limits = self.span(form(estimate.low), form(estimate.high), signed=signed)
        prefix = f"{self.level(estimate.level)} " if level else ""
        return f"{form(estimate.value)} ({prefix}{limits})"
