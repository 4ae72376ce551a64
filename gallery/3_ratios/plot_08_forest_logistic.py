"""
Forest plot of a logistic model
===============================

Two models of the odds of voting Republican, in the American National Election Study of 1996.
Needs statsmodels.
"""

import matplotlib.pyplot as plt
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import evalplots as ep

voters = sm.datasets.anes96.load_pandas().data
voters["Education"] = pd.cut(voters.educ, [0, 3, 5, 7], labels=["School", "College", "Graduate"])
fits = {
    "Education and age": smf.logit("vote ~ Education + age", voters).fit(disp=False),
    "Full": smf.logit("vote ~ Education + age + income + selfLR", voters).fit(disp=False),
}

names = {"age": "Age", "income": "Income band", "selfLR": "Conservatism, 1 to 7"}
plt.style.use("evalplots.paper")
_, ax = plt.subplots(figsize=ep.figsize(mm=140, aspect=0.45), layout="constrained")
per = {"age": (10, "years"), "income": 5}
ep.plot_odds_ratio(fits, names=names, per=per, shade=True, ax=ax)
