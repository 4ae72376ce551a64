"""Set-up for the tests and for the examples in docstrings."""

import os

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
from hypothesis import HealthCheck, settings

import evalplots

mpl.use("agg")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run in one process for each core
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("EXAMPLES", "40")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def clean_slate(doctest_namespace):
    doctest_namespace["ep"] = evalplots
    # matplotlib 3.10 forces FreeType's own hinting, under which a CJK glyph's pixels depend on
    # which others earlier tests have put in the font.
    style = ["default", {"text.hinting": "default"}]
    with (
        plt.style.context(style),
        evalplots.config_context(lang="en", font=None, number_format=evalplots.NumberFormat()),
    ):
        yield
    plt.close("all")
