"""Each method of an interval or a test in words, with its citation."""

import re

from evalplots._plots._shared.prose import cited
from evalplots._plots._shared.translations import Translator

_STIJNEN = "Stijnen et al., 2010"
_JACKKNIFE = "Efron & Tibshirani, 1993"
_DELONG = "DeLong et al., 1988"
_MOVER = "Zou & Donner, 2008"
_KORN = "Korn & Graubard, 1998"
_HALVES = "Politis & Romano, 1994"
# Each part of an estimate's `method`, in words, and its source. See docs/reference/statistics.md.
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
    "Student's t": ("the t distribution", "Student, 1908"),
    "unpaired Welch": ("Welch's t test", "Welch, 1947"),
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


def in_words(tr: Translator, method: str) -> str:
    """Return an estimate's `method` in words, with a citation for each of its parts.

    A part that is not known, as from a frame of estimates, stays as it is.
    """
    parts = []
    for part in _PART.findall(method):
        name = part.removeprefix("widened to ")
        words = name
        if name in METHODS:
            english, citation = METHODS[name]
            words = cited(tr, tr(english), citation)
        if name != part:
            words = tr("widened where data are sparse by {}", words)
        parts.append(words)
    comma = tr("{}, {}", "", "")
    return comma.join(parts)
