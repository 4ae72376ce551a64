"""A model as scales of points."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from evalplots._canvas.artists import (
    ArtistProps,
    add_dots,
    add_guide,
    add_line,
    line_width,
    read_line_style,
)
from evalplots._canvas.axes import Options
from evalplots._canvas.elements.rulers import Ruler, Rulers, Stretch, Tick
from evalplots._canvas.spec import AxesSpec
from evalplots._canvas.state import AxesState
from evalplots._canvas.text import escape_mathtext
from evalplots._canvas.theme import read_palette
from evalplots._inputs.mistakes.explain import explains_mistakes
from evalplots._plots._effects.nomogram_layer import (
    NomogramLayer,
    read_names,
    read_patient,
)
from evalplots._plots._effects.nomogram_scales import (
    level_stretch,
    number_stretches,
    points_stretch,
    probability_stretch,
)
from evalplots._plots._shared.footnotes import close
from evalplots._plots._shared.layer import Series, begin
from evalplots._plots._shared.translations import translator
from evalplots._typing import Font, Label, Lang, Palette, Styles
from evalplots._validation import check_choice
from evalplots.metrics import Nomogram, nomogram
from evalplots.metrics._effects.nomogram import MOST_POINTS
from evalplots.metrics._effects.scales import LevelScale, NumberScale
from evalplots.metrics._ready import computed_or_ready

_ROLES = ["curve", "guide", "dots", "side", "table"]


@explains_mistakes
def plot_nomogram(
    fit: Any,
    *,
    data: Any = None,
    horizons: float | Sequence[float] | None = None,
    unit: str | None = None,
    kind: Literal["survival", "risk"] | None = None,
    patient: Any = None,
    names: Mapping[str, str] | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    pos_label: Label = None,
    palette: Palette | None = None,
    decimals: int | None = None,
    styles: Styles | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    lang: Lang | None = None,
    font: Font = None,
    **style: Any,
) -> Axes:
    """Draw a logistic or Cox model as a nomogram.

    Each variable has a scale that gives it points, and their total gives the prediction. Where a
    variable's effect turns back, its scale is folded.

    Parameters
    ----------
    fit : fitted model or Nomogram
        A logistic or Cox fit of statsmodels, lifelines or scikit-learn, with no interactions,
        strata or offset; or a ready result. It may have factors, logs and splines.
    data : data frame, optional
        The frame of the fit. lifelines and scikit-learn need it; statsmodels keeps its own.
    horizons : float or list of float, optional
        For a Cox model, the times at which to predict, in the unit of its follow-up times.
    unit : str, optional
        The name of that unit, such as "years". It converts nothing.
    kind : {"survival", "risk"}, optional
        What the last scales show. The default is a Cox model's survival, or a logistic one's risk.
    patient : mapping or row of a frame, optional
        One value for each variable. These are marked, with their points and their prediction.
    names : mapping, optional
        New names for variables, levels, terms and the outcome's column. A key such as "sex = 1" is
        one variable's level.
    ranges : mapping, optional
        The ends of a numeric variable's scale, as in ``{"age": (20, 90)}``. The default is its
        range in the data.
    pos_label : optional
        The event of a logistic model.
    ax : Axes, optional
        Where to draw. The default is the current Axes if it is empty, and otherwise a new figure.
    title : str, optional
        The title; mathtext works.
    lang : {"en", "zh", "zh-TW", "ja", "ko"}, optional
        The language of the library's own words, and the region of CJK glyph forms.

    Returns
    -------
    Axes
        The Axes drawn on. :func:`~evalplots.results` gives the numbers behind it.

    Other Parameters
    ----------------
    palette : str, list or mapping, optional
        A seaborn palette, or the colours of the "variables" and of the "predictions". The default
        is the first two of the style's cycle.
    decimals : int, optional
        The digits after the mark, in place of those of :class:`~evalplots.NumberFormat`.
    styles : mapping, optional
        Properties for each role, as in ``{"dots": {"color": "red"}}``; False hides a role. The
        roles are "curve" (the scales), "guide", "dots", "side" (names and the patient's numbers)
        and "table" (the ticks' labels).
    font : str or path, optional
        A family name, or a .ttf, .otf or .ttc file. CJK text needs none.
    **style
        Properties of the scales' lines, such as ``color`` or ``linewidth``.

    See Also
    --------
    evalplots.plot_odds_ratio : The same model's ratios.
    evalplots.metrics.nomogram : The numbers, with no figure.

    References
    ----------
    Iasonos, Schrag, Raj and Panageas (2008). Journal of Clinical Oncology 26, 1364–1370.

    Examples
    --------
    >>> import statsmodels.api as sm
    >>> votes = sm.datasets.anes96.load_pandas().data
    >>> fit = sm.Logit.from_formula("vote ~ age + income", votes).fit(disp=False)
    >>> ax = ep.plot_nomogram(fit, patient={"age": 50, "income": 20})
    """
    options = Options(ax, title, lang, font, False, decimals, styles, _ROLES)
    check_choice("kind", kind, (None, "survival", "risk"))
    result = computed_or_ready(
        nomogram,
        Nomogram,
        fit,
        data=data,
        horizons=horizons,
        unit=unit,
        ranges=ranges,
        pos_label=pos_label,
    )
    if kind == "survival" and not result.horizons:
        raise ValueError('kind="survival" is for Cox models. Choose the event with pos_label=.')
    layer = NomogramLayer(
        [Series("", result)],
        new_names=read_names(result, names),
        wants_risk=kind == "risk",
        patient=None if patient is None else read_patient(result, patient),
    )
    colors = read_palette(palette, ["variables", "predictions"])
    style = read_line_style(style)

    spec = AxesSpec(
        "nomogram", width=46, height=20, aspect=None, backdrop=False, places=("points", "scales")
    )
    state = begin(layer, spec, options)
    _Drawing(state, layer, style).draw(colors[0] or "C0", colors[1] or "C1")
    return close(state)


@dataclass
class _Drawing:
    """Adds a nomogram's rulers to an Axes, from the top down."""

    state: AxesState
    layer: NomogramLayer
    style: ArtistProps
    rulers: list[Ruler] = field(default_factory=list)

    def draw(self, variables_color: Any, predictions_color: Any) -> None:
        """Draw the points, the variables, the total points and the predictions."""
        state = self.state
        state.ax.set(xlim=(0, MOST_POINTS), ylim=(1, 0), xticks=[], yticks=[])
        state.ax.spines[:].set_visible(False)
        tr = translator(state)
        points = self._add(tr("Points"), [points_stretch(tr, MOST_POINTS)], color=None)
        if self.layer.patient is not None:
            points.reading = tr("Patient")
        self._add_variables(variables_color)
        self._add_total()
        for horizon in self.layer.result._at_zero:
            self._add_prediction(horizon, predictions_color)
        guides = add_guide(state, [], [], color=state.style.blend(0.13), clip_on=False)
        state.add(Rulers(self.rulers, guides))

    def _add(self, name: str, stretches: list[Stretch], color: Any) -> Ruler:
        """Add a ruler. One with no colour is a heading, and has that of the text."""
        props = {
            "color": self.state.style.text_color if color is None else to_rgba(color),
            "linewidth": 0.65 * line_width(),
            "linestyle": "-",
            "solid_capstyle": "projecting",
            "clip_on": False,
            "in_layout": False,
        }
        line = add_line(self.state, [], [], **props | self.style)
        self.rulers.append(Ruler(name, stretches, line, is_heading=color is None))
        return self.rulers[-1]

    def _mark(self, ruler: Ruler, x: float, reading: str, stretch: int = 0) -> None:
        """Put the patient's dot on a ruler, and the number that it stands for beside it."""
        color = self.state.style.text_color
        ruler.dot = add_dots(self.state, [], [], color, clip_on=False, in_layout=False)
        ruler.mark = (stretch, x)
        ruler.reading = reading

    def _add_variables(self, color: Any) -> None:
        """Add each variable's scale."""
        tr = translator(self.state)
        layer = self.layer
        for scale in layer.result._scales:
            if isinstance(scale, NumberScale):
                stretches = number_stretches(tr, scale)
            else:
                assert isinstance(scale, LevelScale)
                labels = map(escape_mathtext, layer.level_names(tr, scale))
                stretches = [level_stretch(list(map(Tick, scale.points, labels)))]
            ruler = self._add(escape_mathtext(layer.name_of(scale.variable)), stretches, color)
            if layer.patient is not None:
                points = layer.patient.points[scale.variable]
                stretch = 0
                if len(stretches) > 1:
                    assert isinstance(scale, NumberScale)
                    value = float(layer.patient.values[scale.variable])
                    stretch = sum(end < value for _, end in scale.branches())
                self._mark(ruler, points, tr.count(points, 1), stretch)

    def _add_total(self) -> None:
        """Add the scale of total points."""
        tr = translator(self.state)
        most = self.layer.most_total
        ruler = self._add(tr("Total points"), [points_stretch(tr, most)], color=None)
        if self.layer.patient is not None:
            total = self.layer.patient.total
            self._mark(ruler, 100 * total / most, tr.count(total, 1))

    def _add_prediction(self, horizon: float | None, color: Any) -> None:
        """Add the scale of survival or risk at one horizon."""
        tr = translator(self.state)
        layer = self.layer
        most = layer.most_total

        def x_of(probability: float) -> float:
            risk = 1 - probability if layer.shows_survival else probability
            return 100 * layer.result._total_at(risk, horizon) / most

        ends = [layer.prediction(total, horizon) for total in (0, most)]
        mark = None if layer.patient is None else 100 * layer.patient.total / most
        stretch = probability_stretch(tr, ends, x_of, mark)
        ruler = self._add(layer.prediction_name(tr, horizon), [stretch], color)
        if layer.patient is not None and mark is not None:
            self._mark(
                ruler, mark, tr.proportion(layer.prediction(layer.patient.total, horizon), 2)
            )
