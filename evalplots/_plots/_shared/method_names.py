"""Each method of an interval or a test in words, with its citation."""

import re
from typing import NamedTuple

from evalplots._plots._shared.citations import adapted, cited, keys_cited, without_citations
from evalplots._plots._shared.translations import Translator
from evalplots.metrics._comparison.kinds.base import Metric

_JACKKNIFE = "Efron & Tibshirani, 1993"
_DELONG = "DeLong et al., 1988"
_BLANCHE = "Blanche et al., 2013"
_WILSON = "Wilson, 1927"
_MOVER = "Zou & Donner, 2008"
_KORN = "Korn & Graubard, 1998"
_STIJNEN = "Stijnen et al., 2010"


class Method(NamedTuple):
    """A method in English words, and the keys of its sources in the bibliography."""

    words: str
    sources: tuple[str, ...] = ()
    is_adapted: bool = False  # whether we have changed what its source describes


def _method(words: str, *sources: str) -> Method:
    return Method(words, sources)


def _adapted(words: str, source: str) -> Method:
    return Method(words, (source,), is_adapted=True)


# Each part of an estimate's `method`. See docs/reference/statistics.md.
METHODS = {
    "logit DeLong": _method("DeLong's variance on the logit scale", _DELONG),
    "DeLong": _method("DeLong's method", _DELONG),
    "logit DeLong of a design": _adapted("DeLong's variance on the logit scale", _DELONG),
    "DeLong of a design": _adapted("DeLong's method", _DELONG),
    "logit influence": _method("the influence-function variance on the logit scale", _BLANCHE),
    "influence": _method("a Wald test with the influence-function variance", _BLANCHE),
    "unpaired influence": _method("a Wald test with the influence-function variance", _BLANCHE),
    "Newcombe's score": _method("Newcombe's score method", "Newcombe, 2006"),
    "Newcombe's": _method("Newcombe's score method", "Newcombe, 2006"),
    "Boyd's": _method("Boyd's logit method", "Boyd et al., 2013"),
    "Wilson": _method("Wilson's score method", _WILSON),
    "Wilson's": _method("Wilson's score method", _WILSON),
    "Wilson of Jaccard": _method("Wilson's score method applied to the Jaccard index", _WILSON),
    "Clopper–Pearson": _method("the exact binomial method", "Clopper & Pearson, 1934"),
    "Jeffreys": _adapted("the posterior under Jeffreys' prior", "Brown et al., 2001"),
    "MOVER": _method("the method of variance estimates recovery", _MOVER),
    "log (Simel)": _method("the log method", "Simel et al., 1991"),
    "gamma": _adapted("a gamma approximation", "Fay & Feuer, 1997"),
    "logit jackknife": _method("the jackknife on the logit scale", _JACKKNIFE),
    "Fisher's z, jackknife": _method("the jackknife on Fisher's z scale", _JACKKNIFE),
    "Wilson, bootstrap variance": _adapted("Wilson's method at the effective sample size", _KORN),
    "Wilson, jackknife variance": _adapted("Wilson's method at the effective sample size", _KORN),
    "Wilson of clusters": _adapted(
        "Wilson's method at the effective sample size given by the jackknife variance", _KORN
    ),
    "jackknife": _method("the jackknife", _JACKKNIFE),
    "bootstrap": _method("the bootstrap", _JACKKNIFE),
    "bootstrap variance": _method("the bootstrap's variance", _JACKKNIFE),
    "bootstrap (large-sample limit)": _method("the bootstrap's large-sample variance", _JACKKNIFE),
    "Bayesian bootstrap": _method("the Bayesian bootstrap under Jeffreys' prior", "Rubin, 1981"),
    "bootstrap of groups": _adapted(
        "a cluster bootstrap with expanded percentile limits", "Hesterberg, 2015"
    ),
    "spline posterior": _method("the spline's posterior distribution", "Marra & Wood, 2012"),
    "Wald": _method("Wald's method"),
    "Woolf": _method("Woolf's method", "Woolf, 1955"),
    "Katz": _method("the log method", "Katz et al., 1978"),
    "exact (conditional)": _method("the exact conditional method", "Cornfield, 1956"),
    "Mantel–Haenszel": _method(
        "the Mantel–Haenszel method", "Mantel & Haenszel, 1959", "Robins et al., 1986"
    ),
    "inverse variance": _method("inverse-variance weights", "Cochran, 1954"),
    "Hartung–Knapp": _method("the modified Hartung–Knapp method", "Knapp & Hartung, 2003"),
    "hypergeometric-normal": _method("the hypergeometric-normal model with t limits", _STIJNEN),
    "binomial-normal": _method("the conditional binomial-normal model with t limits", _STIJNEN),
    "as given": _method("the limits that were supplied"),
    "exact McNemar": _method("McNemar's exact test", "McNemar, 1947"),
    "Mann–Whitney": _method("the Mann–Whitney test", "Mann & Whitney, 1947"),
    "Student's t": _method("the t distribution"),
    "unpaired Welch": _method("Welch's t test", "Welch, 1947"),
    "paired t": _method("the paired t test"),
    "paired t of censored losses": _method("a t test with the influence-function variance"),
    "paired jackknife": _method("a t test with a jackknife variance", _JACKKNIFE),
    "paired bootstrap": _method("a t test with a bootstrap variance", _JACKKNIFE),
    "corrected resampled t": _method("the corrected resampled t method", "Nadeau & Bengio, 2003"),
    "corrected resampled t test": _method(
        "the corrected resampled t test", "Nadeau & Bengio, 2003"
    ),
    "class proportions": _method("with the sampling variance of the class proportions added"),
    "at least Wilson's": _method("with Wilson's score interval as the minimum width", _WILSON),
    "ratio of five folds": _method("with the test-to-training ratio of five folds"),
    "DeLong test": _method("DeLong's test", _DELONG),
    "unpaired DeLong": _method("DeLong's unpaired test", _DELONG),
    "Miettinen–Nurminen": _method("the two-sample score method", "Miettinen & Nurminen, 1985"),
    "unpaired MOVER": _method(
        "the method of variance estimates recovery", _MOVER, "Altman & Bland, 2011"
    ),
    "paired MOVER": _method(
        "the method of variance estimates recovery", _MOVER, "Altman & Bland, 2011"
    ),
    "robust": _method("with the sandwich variance", "White, 1980"),
    "HC3": _method("with HC3 standard errors", "MacKinnon & White, 1985"),
    "HC3 of a design": _adapted("with robust standard errors", "MacKinnon & White, 1985"),
    "cluster-robust": _method("with cluster-robust standard errors"),
    "log scale": _method("on the log scale"),
    "logit infinitesimal jackknife": _method(
        "the infinitesimal jackknife on the logit scale", _JACKKNIFE
    ),
    "paired infinitesimal jackknife": _method(
        "a Wald test with the infinitesimal jackknife variance", _JACKKNIFE
    ),
    "paired infinitesimal t": _method(
        "a t test with an infinitesimal jackknife variance", _JACKKNIFE
    ),
    "infinitesimal jackknife of the log ratio": _method(
        "the infinitesimal jackknife of the log ratio of Brier scores", _JACKKNIFE
    ),
    "Greenwood": _method("Greenwood's variance on the log–log scale", "Greenwood, 1926"),
    "Brookmeyer–Crowley": _method("the Brookmeyer–Crowley method", "Brookmeyer & Crowley, 1982"),
    "log–log infinitesimal jackknife": _method(
        "the infinitesimal jackknife on the log–log scale", _JACKKNIFE
    ),
    "paired half-samples of images": _method(
        "a t test with the variance estimated from random half-samples of the images"
    ),
    "paired half-samples of the intervals": _method("a t test based on the same half-samples"),
    "Gaffke": _method("Gaffke's conservative method for bounded means", "Gaffke, 2005"),
    "Gaffke test": _method("Gaffke's conservative test", "Gaffke, 2005"),
    "logit t": _method("the t method on the logit scale"),
    "order statistics": _method("order statistics", "Thompson, 1936"),
    "sign test": _method("the sign test", "Dixon & Mood, 1946"),
    "jackknife t": _method("the t distribution with a jackknife variance", _JACKKNIFE),
    "log jackknife": _method("the jackknife on the log scale", _JACKKNIFE),
    "jackknife of log(1 − R²)": _method("the jackknife on the log(1 − R²) scale", _JACKKNIFE),
    "Satterthwaite": _adapted("with Satterthwaite's degrees of freedom", "Pan & Wall, 2002"),
    "MOVER of bias and SD": _adapted(
        "the method of variance estimates recovery",
        "Zou, 2013",
    ),
}
HALF_SAMPLES = "half-samples of images"
# The methods that truly leave out each cluster, whatever their metric is.
EXACT_JACKKNIVES = (
    "jackknife t",
    "log jackknife",
    "paired jackknife, Satterthwaite",
    "jackknife of log(1 − R²)",
    "Fisher's z, jackknife",
)
# These parts say what a method allows for, and each gets a sentence of its own in the Methods.
WEIGHTED = "weighted"
CLUSTERED = "by group"
CENSORING = "censoring weights"
FIXED_CENSORING = "fixed censoring weights"
SIMULTANEOUS = "simultaneous over thresholds"
HALF_CASES = "half cases added"
ONE_REPEAT = "one repeat"
AGAINST_CHANCE = "against 0.5 by "  # starts the method of a P value that is no difference's
_ALLOWANCES = (
    WEIGHTED,
    CLUSTERED,
    CENSORING,
    FIXED_CENSORING,
    SIMULTANEOUS,
    HALF_CASES,
    ONE_REPEAT,
)
_FOR_DESIGNS = {
    "logit DeLong": "logit DeLong of a design",
    "DeLong": "DeLong of a design",
    "Wilson": "Wilson, jackknife variance",
}
_WIDENED = "widened to "
_PART = re.compile(r"Fisher's z, jackknife|Wilson, \w+ variance|[^, ][^,]*")


class MethodParts(NamedTuple):
    """An estimate's `method`, taken apart."""

    base: str
    widened_to: tuple[str, ...]  # the methods whose limits it also holds, on thin data
    allowances: frozenset[str]


def parts_of_method(method: str, metric: Metric, *, is_test: bool = False) -> MethodParts:
    """Take a method's name apart, and make it more exact for the metric and for censoring."""
    parts = _PART.findall(method)
    allowances = frozenset(parts).intersection(_ALLOWANCES)
    widened_to = tuple(part.removeprefix(_WIDENED) for part in parts if part.startswith(_WIDENED))
    base = ", ".join(part for part in parts if part not in allowances and _WIDENED not in part)
    if CENSORING in allowances:  # DeLong's method knows no censoring
        base = base.replace("DeLong", "influence")
    if base == "paired t" and CENSORING in allowances:  # whose variance is not the plain one
        base = "paired t of censored losses"
    if metric.printed_as == "coefficient":  # of calibration, whose sandwich is of this form
        base = base.replace(", robust", _sandwich_of(allowances))
    if allowances & {WEIGHTED, CLUSTERED}:  # which the methods as published know nothing of
        base = _FOR_DESIGNS.get(base, base)
    if CENSORING in allowances and base == "Wilson":  # whose cases have weights too
        base = _FOR_DESIGNS[base]
    if CLUSTERED in allowances and base == "Wilson, jackknife variance":
        base = "Wilson of clusters"
    if is_test:
        base = base.replace("corrected resampled t", "corrected resampled t test")
        base = f"{base} test" if base in ("DeLong", "Gaffke") else base
    if metric.name == "f1" and base == "Wilson":
        base = "Wilson of Jaccard"
    return MethodParts(base, widened_to, allowances)


def _sandwich_of(allowances: frozenset[str]) -> str:
    """Return the part of a calibration coefficient's method that names its standard errors."""
    if CLUSTERED in allowances:
        return ", cluster-robust"
    return ", HC3 of a design" if allowances else ", HC3"


def short_name(tr: Translator, method: str) -> str:
    """Return a method's main part in words, with no article and no citation, for brackets."""
    main = _PART.findall(method)[0]
    if main.startswith("paired half-samples"):
        return tr("paired t test, resampling whole images")
    words = tr(METHODS[main].words) if main in METHODS else main
    return re.sub("^(the|a) ", "", words)


def in_words(tr: Translator, method: str, resamples: int = 0) -> str:
    """Return a method in words, with a mark that cites each of its parts.

    A part that is not known, as from a frame of estimates, stays as it is.
    """
    if method == HALF_SAMPLES:  # which have a sentence of their own
        return tr("{} at an effective sample size", in_words(tr, "Wilson"))
    texts = []
    for part in _PART.findall(method):
        if part not in METHODS:
            texts.append(part)
            continue
        words, sources, is_adapted = METHODS[part]
        text = tr(words)
        if part == "Satterthwaite" and tr.lang != "en":  # in brackets, lest modifiers pile up
            with_qualifier = tr("{} ({})", without_citations(texts[-1]), text)
            texts[-1] = adapted(cited(with_qualifier, *keys_cited(texts[-1])), *sources)
            continue
        if resamples and not texts:
            text = tr("{} ({})", text, tr("{} resamples", tr.count(resamples)))
        texts.append(adapted(text, *sources) if is_adapted else cited(text, *sources))
    words, *qualifiers = texts
    for qualifier in qualifiers:  # which Chinese puts first
        if " with " in words and qualifier.startswith("with "):
            words = f"{words} and {qualifier.removeprefix('with ')}"
        else:
            words = tr("{0} {1}", words, qualifier)
    return words
