"""Draw a Chinese confusion matrix with an installed copy. A missing glyph is a warning."""

from pathlib import Path

import matplotlib.pyplot as plt

import evalplots as ep

assert "site-packages" in ep.__file__
assert Path(ep.__file__).with_name("py.typed").exists()
plt.style.use("evalplots.paper")
ax = ep.plot_confusion_matrix([[70, 10], [5, 15]], classes=["健康", "患病"], lang="zh")
ax.figure.savefig("matrix.pdf")
print(ax.get_title(), Path("matrix.pdf").stat().st_size, "bytes")
