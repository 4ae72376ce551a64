"""
Forest plot of a Poisson model
==============================

Visits to a doctor in the RAND Health Insurance Experiment, with robust intervals. Needs
statsmodels.
"""

import matplotlib.pyplot as plt
import statsmodels.api as sm
import statsmodels.formula.api as smf

import evalplots as ep

people = sm.datasets.randhie.load_pandas().data
formula = "mdvis ~ idp + lncoins + physlm + disea + hlthp"
fit = smf.poisson(formula, people).fit(cov_type="HC1", disp=False)

plt.style.use("evalplots.paper")
_, ax = plt.subplots(figsize=ep.figsize(mm=140, aspect=0.38), layout="constrained")
ep.plot_odds_ratio(
    fit,
    sections={"Insurance": ["idp", "lncoins"], "Health": ["physlm", "disea", "hlthp"]},
    names={
        "idp": "Individual deductible",
        "lncoins": "Log of coinsurance",
        "physlm": "Physical limitation",
        "disea": "Chronic disease score",
        "hlthp": "Poor self-rated health",
    },
    per={"disea": 10},
    favours=("Fewer visits", "More visits"),
    ax=ax,
)
