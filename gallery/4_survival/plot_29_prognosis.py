"""
A prognostic model: risk groups, internal validation and a nomogram
===================================================================

Recurrence-free survival in the German Breast Cancer Study Group's trial. Each panel is one call.
Needs lifelines.
"""

import matplotlib.pyplot as plt
from lifelines import CoxPHFitter
from lifelines.datasets import load_gbsg2

import evalplots as ep

plt.style.use("evalplots.paper")
trial = load_gbsg2().eval("years = time / 365.25")
outcome = ep.Censored("years", "cens", horizon=3, unit="years", event_name="recurrence or death")
names = {
    "cens": "recurrence or death",
    "tsize": "Tumour size, mm",
    "tgrade": "Grade",
    "pnodes": "Positive nodes",
    "horTh": "Hormone therapy",
}


def fit(rows):
    formula = "tsize + tgrade + np.log(pnodes) + horTh"
    return CoxPHFitter().fit(rows, "years", "cens", formula=formula)


cox = fit(trial)
# Few resamples keep this example quick. For a paper, use the default of 200 or more.
validation = ep.metrics.optimism(outcome, fit, data=trial, n_boot=40)

fig, axes = plt.subplot_mosaic(
    "aaabb;ccccc", figsize=(7.2, 6), height_ratios=[1.2, 1], layout="constrained"
)
ep.plot_survival(outcome, cox, X=trial, data=trial, ax=axes["a"])
ep.plot_calibration(validation, ax=axes["b"])
ep.plot_nomogram(cox, data=trial, horizons=[3, 5], unit="years", names=names, ax=axes["c"])
ep.label_panels(fig)
print(ep.caption(fig, subjects="women"))
