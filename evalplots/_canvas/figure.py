"""The figures that we make. They have constrained layout, but pay for it only where it matters."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from evalplots._canvas.layout.slots import EDGE, OUTWARD, page_size, titles_of, to_fractions
from evalplots._canvas.state import AxesState, state_of


class OwnLayout(ConstrainedLayoutEngine):
    """Constrained layout, with nothing to solve while a figure holds only one plot of ours."""

    def __init__(self) -> None:
        super().__init__()
        self._own_settings = self.get()

    def execute(self, fig: Any) -> Any:
        state = self.lone_plot(fig)
        if state is None:
            return super().execute(fig)
        page = (0, 0, *page_size(fig))
        position = page - OUTWARD * (EDGE + state.usual_margins())
        state.ax.set_position(to_fractions(fig, position))
        state.ax.set_in_layout(True)  # which set_position turns off
        return None

    def lone_plot(self, figure: Figure) -> AxesState | None:
        """Return the figure's plot, unless the user has added what needs room, or set paddings."""
        if len(figure.axes) != 1 or self.get() != self._own_settings:
            return None
        (ax,) = figure.axes
        state = state_of(ax)
        may_overhang = [*figure.get_children(), *ax.texts, *ax.artists, *ax.tables, *ax.child_axes]
        may_overhang += [artist for artist in ax.get_children() if not artist.get_clip_on()]
        ours = {figure.patch, ax, state, *ax.spines.values(), *titles_of(ax)}
        needs_room = any(artist.get_in_layout() for artist in set(may_overhang) - ours)
        return state if ax.get_in_layout() and not needs_room else None


class OwnFigure(Figure):
    """A figure that is saved with one draw, where a layout engine usually costs two."""

    is_being_filled = False  # with panels, which need no layout until all are there
    is_laid_out = False  # by an engine that is switched off for the moment

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save the figure, as `matplotlib.figure.Figure.savefig` does."""
        engine = self.get_layout_engine()
        has_users_axes = not all(state_of(ax) for ax in self.axes)  # which the plan must dock first
        if has_users_axes or not isinstance(engine, OwnLayout):
            return super().savefig(fname, **options)
        engine.execute(self)
        self.set_layout_engine(None)
        self.is_laid_out = True
        try:
            return super().savefig(fname, **options)
        finally:
            self.is_laid_out = False
            self.set_layout_engine(engine)
