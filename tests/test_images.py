"""Each plot against a picture that has been looked at."""

import os
from pathlib import Path

import catalogue
import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
import samples
from matplotlib.testing.compare import compare_images

import evalplots as ep

BASELINES = Path(__file__).resolve().parents[1] / "baseline_images"
TOLERANCE = 0.3  # one wrong digit moves the RMS by more than 1
DRAWN_WITH = (3, 11)

compared = pytest.mark.mpl_image_compare(
    baseline_dir=str(BASELINES), tolerance=TOLERANCE, style="default", savefig_kwargs={"dpi": 80}
)
pytestmark = pytest.mark.skipif(
    mpl.__version_info__[:2] != DRAWN_WITH and not os.environ.get("REQUIRE_IMAGE_TESTS"),
    reason="the baselines were drawn with matplotlib 3.11, and other versions place text otherwise",
)


@compared
@pytest.mark.parametrize("name", catalogue.PLOTS)
def test_plot(name):
    return catalogue.draw(name).figure


def screening(counts=((70, 10), (5, 15))):
    return ep.plot_confusion_matrix(counts, classes=["健康", "患病"], lang="zh").figure


@compared
def test_chinese():
    return screening()


@compared
def test_paper_style():
    with plt.style.context(["evalplots.paper", {"font.sans-serif": "DejaVu Sans"}]):
        return catalogue.draw("compare_roc").figure


@compared
def test_report():
    return ep.report(*samples.binary())


def test_one_changed_digit_fails_the_comparison(tmp_path):
    figure = screening()
    figure.savefig(tmp_path / "same.png", dpi=80)
    next(text for text in figure.axes[0].texts if text.get_text() == "15").set_text("16")
    figure.savefig(tmp_path / "changed.png", dpi=80)
    baseline = BASELINES / "test_chinese.png"
    assert compare_images(baseline, tmp_path / "same.png", TOLERANCE) is None
    assert "did not match" in compare_images(baseline, tmp_path / "changed.png", TOLERANCE)
