"""The Methods say each method once, and the references are the works that they cite."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
import samples

import evalplots as ep
from evalplots._plots._shared.citations import bibliography
from evalplots._plots._shared.method_names import METHODS

Y, SCORES = samples.models()


def roc(**options):
    return ep.plot_roc(Y, SCORES["Forest"], ax=plt.figure().subplots(), **options)


def test_each_source_of_a_method_is_in_the_bibliography():
    sources = {source for method in METHODS.values() for source in method.sources}
    assert sources <= bibliography().keys()


def test_a_method_that_several_figures_share_is_said_once():
    one, other = roc(), roc(label="Again")
    assert ep.methods(one, other.figure, ep.table(one)) == ep.methods(one)
    assert ep.methods({"First": one, "Rest": [other]}) == ep.methods(one)
    assert ep.methods(one).count("DeLong et al., 1988") == 1


def test_where_methods_differ_it_names_the_cohort():
    clustered = roc(title="Validation", groups=np.arange(300) % 30, n_boot=50)
    text = ep.methods(roc(title="Development"), clustered)
    assert "For Validation, variances allowed for clustering by the leave-one-cluster-out" in text


def test_a_development_and_a_validation_panel_share_their_sentences():
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    score = SCORES["Forest"]
    ep.plot_confusion_matrix(Y[:200], score[:200], threshold="youden", summary=True, ax=left)
    point = ep.results(left)[0].point
    ep.plot_confusion_matrix(Y[200:], score[200:], threshold=point, summary=True, ax=right)
    sentences = ep.methods(figure).split(". ")
    assert len(set(sentences)) == len(sentences)
    assert sum("applied unchanged to the other data" in sentence for sentence in sentences) == 1


def test_metrics_keep_the_names_that_the_user_gave():
    ax = ep.compare_models(Y, SCORES, metrics=["sensitivity", "ppv"])
    for text in (ep.methods(ax), ep.methods(ep.table(ax))):
        assert "sensitivity and PPV" in text
        assert "recall" not in text
        assert "precision" not in text


def test_two_names_of_one_metric_are_listed_as_one():
    sensitivity = ep.compare_models(Y, SCORES, metrics="sensitivity")
    recall = ep.compare_models(Y, SCORES, metrics="recall", ax=plt.figure().subplots())
    assert "measured by sensitivity (recall)." in ep.methods(sensitivity, recall)


def test_only_what_a_table_shows_has_its_method():
    ax = roc(threshold=0.5)
    assert [work[:6] for work in ep.references(ep.table(ax, columns="npv"))] == ["Wilson"]


def test_references_are_whole():
    delong = next(work for work in ep.references(roc()) if work.startswith("DeLong"))
    for part in ("Clarke-Pearson", "(1988)", "Comparing the areas under", "Biometrics", "837"):
        assert part in delong


def test_chinese_cites_in_its_own_form():
    assert "（DeLong 等，1988）" in ep.methods(roc(lang="zh"))


@pytest.mark.parametrize("write", [ep.methods, ep.references])
def test_what_is_no_figure_or_table_is_refused(write):
    with pytest.raises(ValueError, match="at least one figure"):
        write()
    with pytest.raises(TypeError, match=r"pass ep\.table\(result\)"):
        write(ep.metrics.roc(Y, SCORES["Forest"]))
    with pytest.raises(TypeError, match="must be a figure"):
        write(pickle.loads(pickle.dumps(ep.table(roc()))))
