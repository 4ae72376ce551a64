"""An axis of normal deviates, labelled in percent."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.ticker import NullLocator

from evalplots._canvas.artists import first_time
from evalplots._canvas.state import AxesState
from evalplots._canvas.tickers import PlainFormatter, RoomyLocator
from evalplots._typing import Array


def _deviate(share: Any) -> Array:
    """The standard normal quantile of each share, kept finite at 0 and 1."""
    from scipy.special import ndtri

    return np.asarray(ndtri(np.clip(share, 1e-15, 1 - 1e-15)))


def _share(deviate: Any) -> Array:
    """The standard normal distribution function, which is the inverse of `_deviate`."""
    from scipy.special import ndtr

    return np.asarray(ndtr(deviate))


class _ProbitLocator(RoomyLocator):
    """Ticks at round percentages, symmetric about 50%."""

    def candidates(self, low: float, high: float) -> Iterator[Array]:
        tiny = 10.0 ** np.arange(-9, -2)
        for tail in (
            [*tiny, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2],
            [*tiny, 0.01, 0.05, 0.2],
            [*tiny, 0.01, 0.1],
            [*tiny[1::2], 0.01, 0.1],
            [*tiny[::2], 0.05],
            [1e-6, 0.01],
        ):
            upper_tail = 1 - np.array(tail[::-1])
            yield np.array([*tail, 0.5, *upper_tail])


def probit_axis(state: AxesState, name: str) -> None:
    """Give the "x" or "y" axis a probit scale, with ticks in percent."""
    axis = getattr(state.ax, f"{name}axis")
    getattr(state.ax, f"set_{name}scale")("function", functions=(_deviate, _share))
    axis.set_major_locator(_ProbitLocator())
    axis.set_major_formatter(
        PlainFormatter(aligned=False, style=state.number_format, unit="percent")
    )
    axis.set_minor_locator(NullLocator())
    first_time(state, "ticks", name)  # so that `set_axis` keeps these ticks
