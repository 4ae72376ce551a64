"""
Pooling studies
===============

Smoking and lung cancer in eight Chinese cities (Liu, 1992), pooled with random effects. Needs
statsmodels.
"""

import matplotlib.pyplot as plt
import pandas as pd
import statsmodels.api as sm

import evalplots as ep

cities = sm.datasets.china_smoking.load_pandas().data.rename({"Nanjng": "Nanjing"})
labels = {"index": ["Smokers", "Non-smokers"], "columns": ["lung cancer", "none"]}
tables = {
    city: pd.DataFrame(row.to_numpy().reshape(2, 2), **labels) for city, row in cities.iterrows()
}

plt.style.use("evalplots.paper")
fig, ax = plt.subplots(figsize=ep.figsize(mm=183, aspect=0.35))
ep.plot_odds_ratio(tables, pool="random", exposed="Smokers", pos_label="lung cancer", ax=ax)
print(ep.caption(ax))
