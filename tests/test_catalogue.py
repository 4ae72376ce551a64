"""What holds for every plot of the catalogue. Each is drawn once in English and once in Japanese.

After a deliberate change to a caption or a table, renew the snapshots with
`pytest tests/test_catalogue.py --snapshot-update`, and read their diff.
"""

import copy
import json
import pickle
import re
from types import SimpleNamespace

import catalogue
import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
import reading
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

import evalplots as ep

# A group's tests run in one process, and so share their figures.
NAMES = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in catalogue.PLOTS]
FROM_THE_CATALOGUE = {
    "Favours",
    "drug",
    "placebo",
    "age",
    "Age",
    "BMI",
    "Site",
    "Logistic",
    "Forest",
}


@pytest.fixture(scope="module", params=NAMES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def english(name):
    """The plot on the first of two Axes, and what the call must leave as it was."""
    function, data, options = catalogue.call(name)
    given = [item for item in (*data, options) if not hasattr(item, "to_frame")]
    figure, draws = Figure(), []
    figure.canvas.mpl_connect("draw_event", draws.append)
    ax, other = figure.subplots(2)

    def surroundings():
        arguments = pickle.dumps(copy.deepcopy(given))
        figures = plt.get_fignums(), list(figure.axes), len(draws)
        return arguments, figures, dict(mpl.rcParams), len(other.get_children())

    before = surroundings()
    returned = function(*data, **options, ax=ax, title="T")
    return SimpleNamespace(ax=ax, returned=returned, before=before, after=surroundings())


@pytest.fixture(scope="module")
def japanese(name):
    figure = FigureCanvasAgg(Figure((9, 7), dpi=40)).figure
    return catalogue.draw(name, ["甲", "乙", "丙"], lang="ja", ax=figure.subplots())


def test_it_draws_on_the_given_axes_and_touches_nothing_else(english):
    assert english.returned is english.ax
    assert english.ax.get_title() == "T"
    assert english.after == english.before


def test_its_caption_and_table(english, snapshot):
    assert reading.manuscript(english.ax) == snapshot


def test_its_results_can_be_shown_and_exported(english):
    results = ep.results(english.ax)
    assert results
    for result in results:
        assert "\n" not in repr(result)
        assert json.dumps(result.to_dict())
        assert {type(number) for number in result.scalars().values()} == {float}
        assert len(result.to_frame())
        assert "<table" in result._repr_html_()
        with pytest.raises(AttributeError):
            result.anything = 1


def test_no_english_is_left_on_it(japanese):
    texts = " ".join(text.get_text() for text in japanese.findobj(Text))
    assert set(re.findall("[A-Za-z]{2,}", texts)) <= reading.LATIN_ON_FIGURES | FROM_THE_CATALOGUE


@pytest.mark.parametrize("write", [ep.caption, ep.methods])
def test_its_texts_have_the_same_numbers_and_no_english_in_each_language(japanese, write):
    def numbers(text):
        # A language may repeat the "95% CI" where English lists the metrics in one sentence.
        found = re.findall(r"\d[\d.,]*\d", text)
        return sorted(number for number in found if number != "95"), "95" in found

    in_english = write(japanese, lang="en")
    for lang in ("zh", "zh-TW", "ja", "ko"):
        text = write(japanese, lang=lang)
        assert numbers(text) == numbers(in_english)
        words = re.findall(r"\b[a-z]{3,}\b", text)
        assert set(words) <= {
            "logit",
            "logistic",
            "softmax",
            "evalplots",
            "statsmodels",
            "age",
            "bmi",
            "log",
            "rank",
        }


def test_its_references_are_just_the_works_that_its_methods_cite(japanese):
    cited = reading.citations(ep.methods(japanese, lang="en"))
    listed = [re.match(r"(\S+) .*?\((\d{4})\)", work).groups() for work in ep.references(japanese)]
    assert sorted(cited) == sorted(listed)
    assert not reading.citations(ep.caption(japanese, lang="en"))


def test_a_second_draw_and_a_pickled_copy_look_the_same(japanese):
    first = reading.pixels(japanese.figure)
    np.testing.assert_array_equal(reading.pixels(japanese.figure), first)
    copied = pickle.loads(pickle.dumps(japanese.figure))
    np.testing.assert_array_equal(reading.pixels(FigureCanvasAgg(copied).figure), first)
    assert ep.caption(copied) == ep.caption(japanese.figure)
