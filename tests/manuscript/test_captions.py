"""Captions say what was drawn, once."""

import re
from pathlib import Path

import catalogue
import matplotlib.pyplot as plt
import numpy as np
import pytest
import samples
from matplotlib.figure import Figure

import evalplots as ep
from evalplots._plots._manuscript import methods

CITATION = r"[（(]([A-Z]\w+)[^()（）]*, (\d{4})[)）]"
REFERENCES = (Path(__file__).parents[2] / "docs/statistics.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", catalogue.PLOTS)
def test_every_plot_has_a_caption_in_each_language(name):
    ax = catalogue.draw(name, ["甲", "乙", "丙"], ax=Figure((9, 7)).subplots())
    english = ep.caption(ax)
    for author, year in re.findall(CITATION, english):
        assert re.search(rf"(?m)^(\d+\.|-) {author}\b.*\({year}\)", REFERENCES)
    for lang in ("zh", "zh-TW", "ja", "ko"):
        text = ep.caption(ax, lang=lang)
        assert sorted(re.findall(r"\d[\d.,]*\d", text)) == sorted(
            re.findall(r"\d[\d.,]*\d", english)
        )
        assert set(re.findall(r"\b[a-z]{3,}\b", re.sub(CITATION, "", text))) <= {"logit"}


def test_each_citation_is_in_the_references():
    for _, source in methods.METHODS.values():
        for author, year in re.findall(CITATION, f"({source})"):
            assert re.search(rf"(?m)^(\d+\.|-) {author}\b.*\({year}\)", REFERENCES)


def test_shared_facts_are_said_once_under_their_letters():
    y, scores = samples.models()
    scores = scores | {"Bayes": np.where(np.arange(300) < 4, np.nan, scores["Bayes"])}
    rows = {"classes": ["Well", "Ill"], "nan_policy": "omit"}
    figure, axes = plt.subplots(2, 2, figsize=(10, 9))
    ep.compare_models(y, scores, kind="roc", reference="Bayes", ax=axes[0, 0], **rows)
    ep.plot_pr_curve(y, scores, ax=axes[0, 1], **rows)
    axes[1, 0].plot([0, 1])
    ep.plot_odds_ratio([[70, 10], [5, 15]], ci_method="exact", ax=axes[1, 1])
    ep.label_panels(figure, "A")
    text = ep.caption(figure)
    assert re.findall(r"\(([A-D])\) [A-Z]", text) == ["A", "B", "D"]
    for fact in (
        f"In (A) and (B), there are 296 cases, of which {y[4:].sum()} are positive (“Ill”).",
        "Rows dropped for missing values: 4.",
        "Each model is tested against Bayes.",
        "Holm's method (Holm, 1979) for each metric's 2 comparisons",
        "for the odds ratio, the exact conditional method",
        "AUC, area under the ROC curve",
    ):
        assert text.count(fact) == 1


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("youden", "chosen on these data to maximise Youden's index"),
        ("f0.5", "to maximise F0.5."),
        (
            ep.AtLeast(sensitivity=0.9, confidence=0.8),
            "a sensitivity of at least 90% with 80% conf",
        ),
        (ep.Cost(fp=1, fn=20), "at 1 for a false positive and 20 for a false negative"),
        (
            ep.metrics.choose_threshold(*samples.binary(seed=1), "f1"),
            "on other data to maximise F1",
        ),
    ],
)
def test_a_threshold_is_said_with_how_it_was_chosen(rule, words):
    ax = ep.plot_confusion_matrix(*samples.binary(), threshold=rule, summary=True)
    text, point = ep.caption(ax), ep.results(ax)[0].point
    assert f"A score of {point.printed} or more" in text
    assert words in text
    assert ("Nair, 1984" in text) == point.chosen


def test_it_describes_only_what_can_be_seen():
    y, score = samples.binary()
    plain = ep.caption(ep.plot_roc(y, score, band=True, groups=np.arange(300) % 30, n_boot=50))
    assert all(s in plain for s in ("diagonal", "Shading", "30 groups", "allowing for the groups"))
    bare = ep.plot_roc(y, score, legend=False, styles={"guide": False}, ax=plt.figure().subplots())
    assert not re.search("diagonal|Shading|interval|AUC", ep.caption(bare))
    with pytest.raises(ValueError, match="holds no plot"):
        ep.caption(plt.subplots()[0])
