"""Seeded combinations of plot, size, layout, style, language and number of names."""

import contextlib
import random
import sys
import warnings
from typing import NamedTuple

import catalogue
import matplotlib.pyplot as plt
import reading
import samples
import seaborn

import evalplots as ep

SIZES = [(45, 45), (60, 45), (89, 67), (89, 89), (120, 60), (183, 120), (338, 190)]  # mm
LAYOUTS = [
    "none",
    "tight",
    "constrained",
    "tight_layout",
    "resized",
    "grid",
    "bare grid",
    "subfigures",
]
STYLES = {
    "default": lambda: plt.style.context("default"),
    "dark": lambda: plt.style.context("dark_background"),
    "ggplot": lambda: plt.style.context("ggplot"),
    "paper": lambda: plt.style.context("evalplots.paper"),
    "thesis": lambda: plt.style.context("evalplots.thesis"),
    "darkgrid": lambda: _seaborn("darkgrid", "notebook"),
    "talk": lambda: _seaborn("whitegrid", "talk"),
    "poster": lambda: _seaborn("ticks", "poster"),
}


@contextlib.contextmanager
def _seaborn(style, context):
    with plt.rc_context():
        seaborn.set_theme(style=style, context=context, color_codes=False)
        yield


class Case(NamedTuple):
    plot: str
    size: tuple
    layout: str
    style: str
    count: int
    names: str
    lang: str

    def __str__(self):
        return "-".join(map(str, self)).replace(" ", "")


def cases(rounds, seed=0):
    """Each plot once a round, in a setting drawn at random."""
    rng = random.Random(seed)
    for _ in range(rounds):
        for plot in catalogue.PLOTS:
            count = rng.choice([2, 5, 10, 30, 100] if plot in catalogue.MANY else [1, 2, 3, 5, 10])
            names = rng.choice(["short", "long", "cjk"])
            lang = rng.choice(["zh", "zh-TW", "ja", "ko"]) if names == "cjk" else "en"
            setting = map(rng.choice, (SIZES, LAYOUTS, list(STYLES)))
            yield Case(plot, *setting, count, names, lang)


def draw(case):
    """The case's figure. In a grid, `size` is that of each panel."""
    width, height = ep.figsize(case.size[0], aspect=case.size[1] / case.size[0])
    engine = case.layout if case.layout in ("tight", "constrained") else "none"
    if case.layout in ("grid", "bare grid"):
        engine = "constrained" if case.layout == "grid" else "none"
        figure, _ = plt.subplots(2, 2, figsize=(2 * width, 2 * height), layout=engine)
    elif case.layout == "subfigures":
        figure = plt.figure(figsize=(2 * width, height), layout="constrained")
        for subfigure in figure.subfigures(1, 2):
            subfigure.subplots()
    else:
        size = (6.4, 4.8) if case.layout == "resized" else (width, height)
        figure, _ = plt.subplots(figsize=size, layout=engine)
    for ax in list(figure.axes):
        catalogue.draw(case.plot, samples.names(case.count, case.names), ax=ax, lang=case.lang)
    if case.layout == "resized":
        figure.canvas.draw()
        figure.set_size_inches(width, height)
    if case.layout == "tight_layout":
        figure.tight_layout()
    return figure


def is_quick(case):
    return case.count <= 10 or case.layout in ("none", "constrained")


# Plots whose axes can be shared, since both run from 0 to 1.
UNIT_PLOTS = [
    "roc",
    "roc_band",
    "pr_curve",
    "calibration",
    "calibration_models",
    "gain",
    "tradeoff",
]


class Grid(NamedTuple):
    """Several plots in one figure."""

    plots: tuple
    shape: tuple
    mm: int
    shared: bool
    layout: str
    style: str
    lang: str

    def __str__(self):
        return "-".join(map(str, self[1:])).replace(" ", "")


def grids(count, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        shape = rng.choice([(1, 2), (2, 1), (1, 3), (2, 2), (2, 3), (3, 2), (3, 3)])
        shared = rng.random() < 0.3
        plots = rng.choices(UNIT_PLOTS if shared else list(catalogue.PLOTS), k=shape[0] * shape[1])
        layouts = ["none", "tight", "constrained", "compressed", "tight_layout"]
        layout = rng.choice(layouts + ["subfigures"] * (not shared))
        style = rng.choice(["default", "paper", "thesis", "darkgrid"])
        mm, lang = rng.choice([89, 183, 183, 300]), rng.choice(["en", "zh"])
        yield Grid(tuple(plots), shape, mm, shared, layout, style, lang)


def draw_grid(case):
    rows, columns = case.shape
    engine = {"tight_layout": "none", "subfigures": "constrained"}.get(case.layout, case.layout)
    figure = plt.figure(figsize=ep.figsize(case.mm, aspect=1.05 * rows / columns), layout=engine)
    if case.layout == "subfigures":
        for subfigure in figure.subfigures(1, columns, squeeze=False).flat:
            subfigure.subplots(rows)
    else:
        figure.subplots(rows, columns, sharex=case.shared, sharey=case.shared)
    names = samples.names(3, "cjk") if case.lang == "zh" else None
    for plot, ax in zip(case.plots, list(figure.axes), strict=True):
        catalogue.draw(plot, names, ax=ax, lang=case.lang)
    if case.mm != 300:
        ep.label_panels(figure)
    if case.layout == "tight_layout":
        figure.tight_layout()
    return figure


def check(case, find=lambda figure: reading.faults(figure) + reading.discords(figure)):
    """What is wrong with the case's figure; None if a warning says that it cannot fit."""
    with STYLES[case.style](), warnings.catch_warnings():
        warnings.filterwarnings("error", "The figure is too small", ep.EvalplotsWarning)
        try:
            figure = draw_grid(case) if isinstance(case, Grid) else draw(case)
            figure.draw_without_rendering()
        except ep.EvalplotsWarning:
            return None
        return find(figure)


if __name__ == "__main__":  # python tests/sweep.py ROUNDS SEED
    rounds, seed = map(int, sys.argv[1:])
    outcomes = []
    for case in (*cases(rounds, seed), *grids(10 * rounds, seed)):
        outcomes.append(found := check(case))
        if found:
            print(repr(case), found[:3])
        plt.close("all")
    print(f"{outcomes.count([])} of {len(outcomes)} are clean, and {outcomes.count(None)} warn")
    sys.exit(any(outcomes))
