"""The sentences that name each interval's and test's method, with its citation."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from evalplots._canvas.state import AxesState
from evalplots._plots._manuscript.prose import cited, clauses, listed, metric_in_prose
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Calibration, Difference, Effects, Estimate, OddsRatio

_JACKKNIFE = "Efron & Tibshirani, 1993"
_DELONG, _MOVER = "DeLong et al., 1988", "Zou & Donner, 2008"
# Each part of an estimate's `method`, in words, and its source. See docs/statistics.md.
METHODS = {
    "logit DeLong": ("DeLong's variance on the logit scale", _DELONG),
    "DeLong": ("DeLong's method", _DELONG),
    "Newcombe's score": ("Newcombe's score method", "Newcombe, 2006"),
    "Newcombe's": ("Newcombe's score method", "Newcombe, 2006"),
    "Boyd's": ("Boyd's logit method", "Boyd et al., 2013"),
    "Wilson": ("Wilson's score method", "Brown et al., 2001"),
    "Wilson's": ("Wilson's score method", "Brown et al., 2001"),
    "Clopper–Pearson": ("the exact binomial method", "Clopper & Pearson, 1934"),
    "Jeffreys": ("Jeffreys' prior", "Brown et al., 2001"),
    "MOVER": ("the MOVER method", _MOVER),
    "log (Simel)": ("the log method", "Simel et al., 1991"),
    "gamma": ("the gamma method", "Fay & Feuer, 1997"),
    "logit jackknife": ("the jackknife on the logit scale", _JACKKNIFE),
    "Fisher's z, jackknife": ("the jackknife on Fisher's z scale", _JACKKNIFE),
    "jackknife": ("the jackknife", _JACKKNIFE),
    "bootstrap": ("the bootstrap", _JACKKNIFE),
    "bootstrap variance": ("the bootstrap's variance", _JACKKNIFE),
    "bootstrap (large-sample limit)": ("the bootstrap's large-sample variance", _JACKKNIFE),
    "Wald": ("Wald's method", "Wald, 1943"),
    "Woolf": ("Woolf's method", "Woolf, 1955"),
    "Katz": ("the log method", "Katz et al., 1978"),
    "exact (conditional)": ("the exact conditional method", "Cornfield, 1956"),
    "as given": ("the limits that were supplied", ""),
    "exact McNemar": ("McNemar's exact test", "Fay & Lumbard, 2021"),
    "paired t": ("the paired t test", "Student, 1908"),
    "paired jackknife": ("a t test on the paired jackknife variance", _JACKKNIFE),
    "paired bootstrap": ("a t test on the paired bootstrap variance", _JACKKNIFE),
    "robust": ("with the sandwich variance", "White, 1980"),
    "HC3": ("with the sandwich variance", "MacKinnon & White, 1985"),
    "log scale": ("on the log scale", ""),
    "weighted": ("allowing for the weights", ""),
    "by group": ("allowing for the groups", ""),
    "simultaneous over thresholds": ("made simultaneous over all thresholds", "Nair, 1984"),
}
_PART = re.compile(r"Fisher's z, jackknife|[^, ][^,]*")
_WIDENED = re.compile(", widened to [^,]*")
Said = dict[str, dict[str, list[str]]]  # the panels' letters, for each method and metric


def in_words(tr: Translator, method: str) -> str:
    """A part that is not known, as from a frame of estimates, stays as it is."""
    parts = []
    for part in _PART.findall(method):
        name = part.removeprefix("widened to ")
        words = cited(tr, tr(METHODS[name][0]), METHODS[name][1]) if name in METHODS else name
        parts.append(words if name == part else tr("widened where data are sparse by {}", words))
    return tr("{}, {}", "", "").join(parts)


def sentences(tr: Translator, panels: Mapping[AxesState, str]) -> Iterator[str]:
    """One for the intervals of each level, and one for the tests."""
    intervals: dict[float, Said] = {}
    tests: Said = {}
    for state, letter in panels.items():
        for name, estimate in _estimates(tr, state):
            is_test = isinstance(estimate, Difference)
            if is_test and estimate.method:
                tests.setdefault(estimate.method, {}).setdefault(name, []).append(letter)
            if (
                estimate.method
                and estimate.level
                and (state.spec.kind == "difference" or not is_test)
            ):
                name = tr("the difference in {}", name) if is_test else name
                own = intervals.setdefault(estimate.level, {}).setdefault(estimate.method, {})
                own.setdefault(name, []).append(letter)
    for level, said in intervals.items():
        yield tr("{} confidence intervals use, {}.", tr.percentage(level), _each(tr, said))
    if tests:
        yield tr("Tests are paired and two-sided, and use, {}.", _each(tr, tests))


def _merged(said: Said) -> Said:
    """A method that is widened only for some of a metric's values is still one method."""
    wider = {(_WIDENED.sub("", m), name): m for m in said if _WIDENED.search(m) for name in said[m]}
    merged: Said = {}
    for method, metrics in said.items():
        for name, letters in metrics.items():
            merged.setdefault(wider.get((method, name), method), {}).setdefault(name, []).extend(
                letters
            )
    return merged


def _each(tr: Translator, said: Said) -> str:
    said = _merged(said)
    each = []
    for method, metrics in said.items():
        names = []
        for name, letters in metrics.items():
            elsewhere = {x for other in said if other != method for x in said[other].get(name, ())}
            is_apart = elsewhere and not elsewhere & set(letters)
            name = tr("{} in {}", name, listed(tr, letters)) if is_apart else name
            names.append(tr("some values of {}", name) if elsewhere and not is_apart else name)
        each.append(tr("for {}, {}", listed(tr, names), in_words(tr, method)))
    return clauses(tr, each)


def _estimates(tr: Translator, state: AxesState) -> Sequence[tuple[str, Estimate]]:
    """Those whose interval or test can be seen."""
    result = state.results[0]
    if isinstance(result, Effects | OddsRatio):
        ratios = (
            [row.ratio for row in result.rows] if isinstance(result, Effects) else [result.ratio]
        )
        return [(tr("the {}", tr.measure(result.measure).lower()), ratio) for ratio in ratios]
    is_bare = len(state.results) > 1 and len(state.terms.get("metrics", ())) > 1  # calibration
    has_legend = (legend := state.ax.get_legend()) and legend.get_visible()
    if is_bare or not (has_legend or state.spec.kind in ("metrics", "difference", "report")):
        return []
    variance = "HC3" if isinstance(result, Calibration) else "robust"
    return [
        (
            metric_in_prose(tr, metric),
            replace(e, method=e.method and e.method.replace("robust", variance)),
        )
        for metric, e in state.estimates
    ]
