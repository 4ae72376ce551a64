"""Seeded combinations of plot, size, layout, style, language and number of names."""

import contextlib
import random
import sys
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


if __name__ == "__main__":  # python tests/sweep.py ROUNDS SEED
    failed = 0
    for case in cases(*map(int, sys.argv[1:])):
        with STYLES[case.style]():
            if found := reading.faults(draw(case)):
                failed += 1
                print(case, found[:3])
        plt.close("all")
    sys.exit(failed > 0)
