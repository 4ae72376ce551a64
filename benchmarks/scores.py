"""Simulated scores of several shapes, and the true value of every number that they give."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, logit, ndtr
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

SHAPES = (
    *("binormal", "SD ratio 3", "SD ratio 1/3", "10% like negatives", "20% like negatives"),
    *("exponential", "J-shaped beta", "five levels"),
)
_POPULATION = 200_000  # of each class, at evenly spaced quantiles


def unpenalised(solver="lbfgs", **options):
    """A logistic regression with a negligible penalty. scikit-learn 1.10 has alpha for 1 / C."""
    model = LogisticRegression(solver=solver, **options)
    if "alpha" in model.get_params():
        return model.set_params(alpha=1e-9)
    return model.set_params(C=1e9)


def latent(shape, strength, positive, noise, chance):
    """Scores from standard normal `noise`; `chance` is uniform, and decides who is hidden."""
    if shape == "exponential":
        return np.log(-np.log(ndtr(-noise))) + strength * positive
    if shape == "J-shaped beta":
        shifted = np.where(positive, stats.norm.logcdf(noise), stats.norm.logcdf(-noise))
        near = np.minimum(shifted / (1 + strength**2), -1e-12)
        return np.where(positive, 1, -1) * (near - np.log(-np.expm1(near)))
    if "like" in shape:
        positive = positive & (chance >= int(shape[:2]) / 100)
    spread = {"SD ratio 3": 3, "SD ratio 1/3": 1 / 3}.get(shape, 1)
    scores = np.where(positive, strength + spread * noise, noise)
    if shape == "five levels":
        return np.digitize(scores, strength * np.array([0, 1, 2, 3]) / 3).astype(float)
    return scores


class Model(NamedTuple):
    shape: str
    auc: float  # hidden positives cap it: then, that of the others
    prevalence: float

    def probability(self, positive, noise, chance):
        strength, slope, intercept = _fitted(self)
        scores = latent(self.shape, strength, positive, noise, chance)
        return expit(np.clip(intercept + slope * scores, -30, 30))


def _population(prevalence):
    noise = np.tile(stats.norm.ppf((np.arange(_POPULATION) + 0.5) / _POPULATION), 2)
    y = np.repeat([False, True], _POPULATION)
    chance = (np.arange(len(y)) % 10 + 0.5) / 10
    return y, noise, chance, np.where(y, prevalence, 1 - prevalence)


@cache
def _fitted(model):
    """The strength that gives the AUC, and the logistic fit that turns scores into risks."""
    y, noise, chance, weight = (column[::21] for column in _population(model.prevalence))
    plain = "binormal" if "like" in model.shape else model.shape
    strength = optimize.brentq(
        lambda s: sk.roc_auc_score(y, latent(plain, s, y, noise, chance)) - model.auc, 0.01, 12
    )
    scores = latent(model.shape, strength, y, noise, chance)[:, None]
    fit = unpenalised("newton-cholesky").fit(scores, y, weight)
    return strength, fit.coef_.item(), fit.intercept_.item()


class Truth:
    """From scikit-learn and from the definitions, on a population of 400,000."""

    def __init__(self, model):
        y, noise, chance, weight = _population(model.prevalence)
        p, weighted = model.probability(y, noise, chance), {"sample_weight": weight}
        self.prevalence, self.positives, self.negatives = (
            model.prevalence,
            np.sort(p[y]),
            np.sort(p[~y]),
        )
        fpr, tpr, _ = sk.roc_curve(y, p)
        tp, fp = model.prevalence * tpr[1:], (1 - model.prevalence) * fpr[1:]
        at = [np.interp(0.6, np.append(0, tpr[1:]), np.append(0, side)) for side in (tp, fp)]
        fit = unpenalised("newton-cholesky", tol=1e-9).fit(logit(p)[:, None], y, weight)
        self.values = {
            "auc": sk.roc_auc_score(y, p),
            "average_precision": sk.average_precision_score(y, p, **weighted),
            "partial AUC": sk.roc_auc_score(y, p, max_fpr=0.2),
            "ROC band": np.interp(0.1, fpr, tpr),
            "PR band": at[0] / sum(at),
            "brier": sk.brier_score_loss(y, p, **weighted),
            "log_loss": sk.log_loss(y, p, **weighted),
            "calibration slope": fit.coef_.item(),
            "calibration intercept": optimize.brentq(
                lambda a: weight @ (y - expit(logit(p) + a)), -3, 3
            ),
            "O/E": weight @ y / (weight @ p),
        }
        order = np.argsort(p, kind="stable")
        self._sorted = p[order], y[order], weight[order]

    def observed(self, risk):
        """The proportion of positives among the scores nearest to this one."""
        p, y, weight = self._sorted
        start, stop = np.searchsorted(p, risk), np.searchsorted(p, risk, "right")
        rows = (
            slice(start, stop) if stop - start > 100 else slice(max(start - 3000, 0), start + 3000)
        )
        return np.average(y[rows], weights=weight[rows])

    def at(self, threshold):
        se, fpr = (
            1 - np.searchsorted(s, threshold) / len(s) for s in (self.positives, self.negatives)
        )
        tp, fn = self.prevalence * np.array([se, 1 - se])
        fp, tn = (1 - self.prevalence) * np.array([fpr, 1 - fpr])
        agreement = tp * tn - fp * fn
        with np.errstate(all="ignore"):
            return {
                "accuracy": tp + tn,
                "precision": tp / (tp + fp),
                "recall": se,
                "specificity": 1 - fpr,
                "npv": tn / (tn + fn),
                "f1": 2 * tp / (2 * tp + fp + fn),
                "fewest": min(tp, fp, fn, tn),
                "flagged": tp + fp,
                "balanced_accuracy": (se + 1 - fpr) / 2,
                "mcc": agreement / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
                "kappa": 2 * agreement / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
                "lr_positive": se / fpr,
                "lr_negative": (1 - se) / (1 - fpr),
                "odds ratio": tp * tn / (fp * fn),
                "risk ratio": tp / (tp + fp) / (fn / (fn + tn)),
                "net benefit": tp - fp * threshold / (1 - threshold),
            }
