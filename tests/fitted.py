"""What the tests of fitted models share."""

import numpy as np
import reading
import samples
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression

PEOPLE = samples.patients()
COLUMNS = PEOPLE[["age", "bmi", "smoker"]]
BINOMIAL, LINKS = sm.families.Binomial, sm.families.links


def table(result):
    return np.array([(r.ratio.value, r.ratio.low, r.ratio.high, r.p_value) for r in result.rows])


def expected(fit, alpha=0.05):
    kept = [name not in ("Intercept", "const", "alpha") for name in fit.model.exog_names]
    ratios = np.exp(np.column_stack([fit.params, fit.conf_int(alpha)]))
    return np.column_stack([ratios, fit.pvalues])[kept]


def unpenalised(solver="newton-cholesky"):
    model = LogisticRegression(solver=solver, tol=1e-9)
    return model.set_params(**{"alpha": 0} if "alpha" in model.get_params() else {"C": 1e12})


def row_names(ax):
    texts = [text for text in reading.artists(ax, "table") if text.get_ha() == "left"]
    return [text.get_text() for text in sorted(texts, key=lambda text: text.xy[1])]
