"""Large inputs, aggregated inputs, limits, leaks, threads and processes."""

import gc
import io
import os
import subprocess
import sys
import textwrap
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import catalogue
import duckdb
import numpy as np
import polars as pl
import pytest
import samples
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from sklearn import metrics as sk

import evalplots as ep

Y, SCORE = samples.binary(20_000)
ROWS = pl.DataFrame({"label": Y, "score": SCORE.round(3)})


@pytest.mark.parametrize("kind", ["float64", "float32", "close"])
def test_threads_and_packed_sorts_stay_exact(kind):
    y, score = samples.binary(700_000, prevalence=0.5)
    # "close" scores are negative, and differ only in the bits that carry a row's number.
    score = -1 + score * 1e-11 if kind == "close" else score.astype(kind)
    weight = np.random.default_rng(0).random(len(y))
    for options in ({}, {"sample_weight": weight}):
        auc = ep.metrics.roc(y, score, ci=None, **options).auc.value
        assert auc == pytest.approx(sk.roc_auc_score(y, score, **options), abs=1e-11)


def test_a_large_block_of_boxes():
    boxes = np.random.default_rng(0).uniform(1, 50, (1100, 4))
    whole = ep.metrics.box_iou(boxes, boxes, box_format="xywh")
    np.testing.assert_allclose(whole, whole.T)
    np.testing.assert_allclose(np.diag(whole), 1)


def in_duckdb():
    query = "SELECT label, score, count(*) AS n FROM predictions GROUP BY label, score"
    with duckdb.connect() as database:
        return database.register("predictions", ROWS).sql(query).pl()


def in_polars():
    return ROWS.lazy().group_by("label", "score").len("n").collect()


@pytest.mark.parametrize("aggregate", [in_duckdb, in_polars])
def test_counts_from_a_database_give_the_rows_result(aggregate):
    table = aggregate()
    ours = ep.metrics.roc(table["label"], table["score"], counts=table["n"]).auc
    assert len(table) < len(ROWS) / 9
    assert ours.value == pytest.approx(sk.roc_auc_score(Y, ROWS["score"]))
    assert ours.low == pytest.approx(ep.metrics.roc(Y, ROWS["score"]).auc.low)


def test_rounding_moves_the_auc_by_at_most_the_documented_bound():
    rounded = SCORE.round(1)
    tied = sum((rounded[Y == 1] == v).mean() * (rounded[Y == 0] == v).mean() for v in set(rounded))
    assert 0 < abs(ep.metrics.roc(Y, rounded).auc.value - sk.roc_auc_score(Y, SCORE)) <= tied / 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ep.plot_confusion_matrix(np.arange(60_000), np.arange(60_000)), "5,000 classes"),
        (lambda: ep.plot_confusion_matrix(*[np.arange(3_000_000)] * 2), "has at least 30,000"),
        (lambda: ep.plot_confusion_matrix(np.broadcast_to(1, (10**5, 10**5))), "5,000 classes"),
        (
            lambda: ep.plot_confusion_matrix(*[np.arange(3000)] * 2, per_class=True),
            "200 matrices",
        ),
        (lambda: ep.plot_classification_report(np.arange(60_000), np.arange(60_000)), "5,000"),
        (lambda: ep.metrics.box_iou(*[np.tile([0, 0, 1, 1], (20_000, 1))] * 2), "pairs"),
        (lambda: ep.draw_iou(*[np.tile([0, 0, 1, 1], (20_000, 1))] * 2), "pairs"),
        (lambda: ep.metrics.calibration(Y, SCORE, bins=10**10), "at most 1,000"),
        (lambda: ep.metrics.roc(Y, SCORE, n_boot=10**10), "at most 1,000,000"),
    ],
)
def test_past_a_limit_nothing_large_is_allocated(call, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            call()
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def png(name):
    figure = Figure((4, 3), 50, layout="constrained")
    catalogue.draw(name, ["猫", "狗", "鸟"], ax=figure.subplots(), lang="zh")
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def test_figures_and_their_fonts_are_freed():
    def draw(title):
        figure = Figure((2, 2), 30)
        ep.plot_roc(samples.TRUTH, samples.SCORES, ax=figure.subplots(), title=title)
        figure.savefig(io.BytesIO())
        return weakref.ref(figure)

    def fonts():
        return {entry.fname for entry in fontManager.ttflist if "evalplots-" in entry.fname}

    gc.collect()
    before = fonts()
    figures = [draw(chr(0x6000 + number)) for number in range(12)]
    gc.collect()
    assert [reference() for reference in figures] == [None] * 12
    draw("鑫")  # making a font clears away the unused ones
    assert 0 < len(fonts() - before) <= 2
    assert {str(path) for path in Path(min(fonts())).parent.iterdir()} <= fonts() | before


def test_threads_draw_what_one_thread_draws():
    names = ["confusion", "roc", "forest", "compare_metrics"] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(png, names))
    assert together == [png(name) for name in names[:4]] * 2


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_worker_processes_draw_and_leave_no_file(tmp_path):
    (tmp_path / "temporary").mkdir()
    program = """
        import io, multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        from matplotlib.figure import Figure
        import evalplots as ep

        def png(title):
            figure = Figure((2, 2), 40)
            ep.plot_confusion_matrix([[1, 2], [3, 4]], ax=figure.subplots(), title=title)
            figure.savefig(file := io.BytesIO())
            return file.getvalue()

        if __name__ == "__main__":
            alone = png("甲")
            for method in ("fork", "spawn"):
                with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
                    other, same = pool.map(png, ["乙", "甲"])
                assert len(other) > 0 and other != same
            assert png("甲") == alone
    """
    (tmp_path / "program.py").write_text(textwrap.dedent(program), encoding="utf-8")
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    command = [sys.executable, "-W", "error:Glyph", tmp_path / "program.py"]
    subprocess.run(command, env=environment, check=True)
    assert list((tmp_path / "temporary").glob("evalplots-*")) == []
