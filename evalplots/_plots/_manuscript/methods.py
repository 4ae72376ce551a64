"""The sentences that name each interval's and test's method, with its citation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalplots._canvas.state import AxesState
from evalplots._plots._manuscript.prose import cited, listed, metric_in_prose
from evalplots._plots._shared.translations import Translator
from evalplots.metrics import Difference, Estimate

_STIJNEN = "Stijnen et al., 2010"
_JACKKNIFE = "Efron & Tibshirani, 1993"
_DELONG, _MOVER = "DeLong et al., 1988", "Zou & Donner, 2008"
_KORN, _HALVES = "Korn & Graubard, 1998", "Politis & Romano, 1994"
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
    "Wilson, bootstrap variance": ("Wilson's method at the effective sample size", _KORN),
    "Wilson, jackknife variance": ("Wilson's method at the effective sample size", _KORN),
    "jackknife": ("the jackknife", _JACKKNIFE),
    "bootstrap": ("the bootstrap", _JACKKNIFE),
    "bootstrap variance": ("the bootstrap's variance", _JACKKNIFE),
    "bootstrap (large-sample limit)": ("the bootstrap's large-sample variance", _JACKKNIFE),
    "Wald": ("Wald's method", "Wald, 1943"),
    "Woolf": ("Woolf's method", "Woolf, 1955"),
    "Katz": ("the log method", "Katz et al., 1978"),
    "exact (conditional)": ("the exact conditional method", "Cornfield, 1956"),
    "Mantel–Haenszel": (
        "the Mantel–Haenszel method",
        "Mantel & Haenszel, 1959; Robins et al., 1986",
    ),
    "inverse variance": ("inverse-variance weights", "Cochran, 1954"),
    "Hartung–Knapp": ("the modified Hartung–Knapp method", "Knapp & Hartung, 2003"),
    "hypergeometric-normal": ("the hypergeometric-normal model with t limits", _STIJNEN),
    "binomial-normal": ("the conditional binomial-normal model with t limits", _STIJNEN),
    "as given": ("the limits that were supplied", ""),
    "exact McNemar": ("McNemar's exact test", "Fay & Lumbard, 2021"),
    "paired t": ("the paired t test", "Student, 1908"),
    "paired jackknife": ("a t test on the paired jackknife variance", _JACKKNIFE),
    "paired bootstrap": ("a t test on the paired bootstrap variance", _JACKKNIFE),
    "corrected resampled t": ("the corrected resampled t method", "Nadeau & Bengio, 2003"),
    "class proportions": ("adding the sampling variance of the class proportions", ""),
    "at least Wilson's": ("no narrower than Wilson's score interval", "Brown et al., 2001"),
    "logit t of one repeat": ("the same method on the logit scale, with no credit for repeats", ""),
    "one repeat": ("with no credit for repeats", ""),
    "ratio of five folds": ("with the test-to-training ratio of five folds", ""),
    "log t": ("the t method on the log scale", "Student, 1908"),
    "log t of one repeat": ("the same method on the log scale, with no credit for repeats", ""),
    "unpaired DeLong": ("DeLong's method for independent samples", _DELONG),
    "Miettinen–Nurminen": ("the score method for two proportions", "Miettinen & Nurminen, 1985"),
    "unpaired MOVER": ("the MOVER limits", f"{_MOVER}; Altman & Bland, 2011"),
    "paired MOVER": ("the MOVER limits", f"{_MOVER}; Altman & Bland, 2011"),
    "robust": ("with the sandwich variance", "White, 1980"),
    "HC3": ("with the sandwich variance", "MacKinnon & White, 1985"),
    "log scale": ("on the log scale", ""),
    "censoring weights": (
        "allowing for the censoring weights being estimated",
        "Blanche et al., 2013",
    ),
    "fixed censoring weights": ("taking the censoring weights as known", ""),
    "logit infinitesimal jackknife": ("the infinitesimal jackknife on the logit scale", _JACKKNIFE),
    "paired infinitesimal jackknife": ("the paired infinitesimal jackknife", _JACKKNIFE),
    "Greenwood": ("Greenwood's variance on the log–log scale", "Greenwood, 1926"),
    "half-samples of images": (
        "Wilson's method, on the variance and bias of half-samples of the images",
        _HALVES,
    ),
    "paired half-samples of images": ("a t test on paired half-samples of the images", _HALVES),
    "Gaffke": ("Gaffke's method for a bounded mean", "Gaffke, 2005"),
    "logit t": ("the t method on the logit scale", "Student, 1908"),
    "order statistics": ("order statistics", "Thompson, 1936"),
    "sign test": ("the sign test", "Dixon & Mood, 1946"),
    "weighted": ("allowing for the weights", ""),
    "by group": ("allowing for the groups", ""),
    "simultaneous over thresholds": ("made simultaneous over all thresholds", "Nair, 1984"),
}
_PART = re.compile(r"Fisher's z, jackknife|Wilson, \w+ variance|[^, ][^,]*")
_WIDENED = re.compile(", widened to [^,]*")


class Shown(NamedTuple):
    """An estimate, what it is of, and where it stands."""

    name: str
    estimate: Estimate
    panel: str = ""
    models: tuple[str, ...] = ()
    has_interval: bool = True  # a test may give only its P value


def in_words(tr: Translator, method: str) -> str:
    """A part that is not known, as from a frame of estimates, stays as it is."""
    parts = []
    for part in _PART.findall(method):
        name = part.removeprefix("widened to ")
        words = cited(tr, tr(METHODS[name][0]), METHODS[name][1]) if name in METHODS else name
        parts.append(words if name == part else tr("widened where data are sparse by {}", words))
    return tr("{}, {}", "", "").join(parts)


def sentences(tr: Translator, shown: Sequence[Shown]) -> Iterator[str]:
    """One for each method."""
    shown = [each for each in shown if each.estimate.method]
    tests = [each for each in shown if isinstance(each.estimate, Difference)]
    plain = [each for each in shown if not isinstance(each.estimate, Difference)]
    for level in dict.fromkeys(each.estimate.level for each in plain if each.estimate.level):
        own = [each for each in plain if each.estimate.level == level]
        first, *others = _by_method(tr, own)
        yield tr("{} confidence intervals for {} use {}.", tr.percentage(level), *first)
        yield from (tr("Those for {} use {}.", *pair) for pair in others)
    unpaired = [t for t in tests if str(t.estimate.method).startswith(("unpaired", "Miettinen"))]
    for pair in _by_method(tr, [t for t in tests if t not in unpaired]):
        yield tr("P values for {} are paired and two-sided, from {}.", *pair)
    for pair in _by_method(tr, unpaired):
        yield tr("P values for {} are unpaired and two-sided, from {}.", *pair)
    for level in dict.fromkeys(
        t.estimate.level for t in tests if t.has_interval and t.estimate.level
    ):
        yield tr(
            "Each difference has the {} confidence interval that goes with its test.",
            tr.percentage(level),
        )


def _by_method(tr: Translator, shown: Sequence[Shown]) -> Iterator[tuple[str, str]]:
    """What each method was used for, and the method in words."""
    pairs = [(each.name, str(each.estimate.method)) for each in shown]
    # A method that is widened only for some of a metric's values is still one method.
    wider = {
        (name, _WIDENED.sub("", method)): method
        for name, method in pairs
        if _WIDENED.search(method)
    }
    uses: dict[str, dict[str, list[Shown]]] = {}
    for each, pair in zip(shown, pairs, strict=True):
        uses.setdefault(wider.get(pair, pair[1]), {}).setdefault(each.name, []).append(each)
    for method, metrics in uses.items():
        names = [
            _told_apart(tr, own, [e for m in uses if m != method for e in uses[m].get(name, ())])
            for name, own in metrics.items()
        ]
        yield listed(tr, names), in_words(tr, method)


def _told_apart(tr: Translator, own: Sequence[Shown], others: Sequence[Shown]) -> str:
    """A metric's name, narrowed if `others` of its values have another method."""
    name, panels = own[0].name, [each.panel for each in own]
    models = [model for each in own for model in each.models]
    if not others:
        return name
    if all(panels) and not {each.panel for each in others} & set(panels):
        return tr("{} in {}", name, listed(tr, panels))
    if models and all(models) and not {m for each in others for m in each.models} & set(models):
        return tr("the {} of {}", name, listed(tr, models))
    return tr("some values of {}", name)


def shown_as(tr: Translator, metric: str, estimate: Estimate) -> Shown:
    if metric in ("slope", "intercept") and estimate.method:
        estimate = replace(estimate, method=estimate.method.replace("robust", "HC3"))
    is_ratio = re.fullmatch("(odds|risk|rate|hazard|mean) ratio", metric)
    name = tr("the {}", tr.measure(metric).lower()) if is_ratio else metric_in_prose(tr, metric)
    return Shown(name, estimate)


def shown_in(tr: Translator, state: AxesState, panel: str) -> Iterator[Shown]:
    """Those of a panel whose interval or test can be seen."""
    kind, legend = state.spec.kind, state.ax.get_legend()
    if kind.endswith("calibration") and len(state.results) > 1 and len(state.terms["metrics"]) > 1:
        return  # its legend has no room for intervals
    if (
        (legend and legend.get_visible())
        or "rows" in state.terms
        or kind
        in (
            "metrics",
            "difference",
            "subgroups",
            "report",
            "forest",
            "odds",
        )
    ):
        for (metric, estimate), models in zip(state.estimates, state.owners, strict=True):
            yield shown_as(tr, metric, estimate)._replace(
                panel=panel,
                models=models,
                has_interval=kind in ("difference", "subgroups") or "rows" in state.terms,
            )
