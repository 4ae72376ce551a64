"""
Validating a Cox model
======================

Recurrence-free survival in the German Breast Cancer Study Group's trial. The model is fitted on
half of the patients, and judged on the others. Needs lifelines.
"""

import matplotlib.pyplot as plt
from lifelines import CoxPHFitter
from lifelines.datasets import load_gbsg2

import evalplots as ep

plt.style.use("evalplots.paper")
trial = load_gbsg2().eval("years = time / 365.25")
train, test = trial[::2], trial[1::2]
cox = CoxPHFitter().fit(
    train, "years", "cens", formula="horTh + np.log(pnodes) + np.log1p(progrec)"
)
fig = ep.report(ep.Censored("years", "cens", horizon=3, unit="years"), cox, X=test, data=test)
print(ep.caption(fig))
