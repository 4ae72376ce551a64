"""The types that public functions take."""

from collections.abc import Hashable, Iterable, Mapping
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Predictor(Protocol):
    def predict(self, X: Any, /) -> Any: ...


class ProbabilityModel(Protocol):
    def predict_proba(self, X: Any, /) -> Any: ...


class DecisionModel(Protocol):
    def decision_function(self, X: Any, /) -> Any: ...


class SurvivalModel(Protocol):
    def predict_survival_function(self, X: Any, /) -> Any: ...


class WrappedScores(Protocol):
    @property
    def scores(self) -> Any: ...


Array: TypeAlias = NDArray[Any]
Data: TypeAlias = ArrayLike | Iterable[Any]  # also frames, generators and lists with gaps
Predictions: TypeAlias = (
    Data | WrappedScores | Predictor | ProbabilityModel | DecisionModel | SurvivalModel
)
Label: TypeAlias = Hashable
ClassNames: TypeAlias = Iterable[Label] | Mapping[Any, str]
Palette: TypeAlias = str | Iterable[Any]
File: TypeAlias = str | PathLike[str]
Font: TypeAlias = File | None
LegendPlace: TypeAlias = bool | str | tuple[float, float]
Styles: TypeAlias = Mapping[str, Mapping[str, Any] | Literal[False]]
Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None
Lang: TypeAlias = Literal["en", "zh", "zh-TW", "ja", "ko"]
Direction: TypeAlias = Literal["high", "low"]
NanPolicy: TypeAlias = Literal["raise", "omit"]
Average: TypeAlias = Literal["macro", "weighted", "micro"]
BoxFormat: TypeAlias = Literal["xyxy", "xywh", "cxcywh", "yxyx"]
Overlap: TypeAlias = Literal["iou", "giou", "diou", "ciou"]
AreaMethod: TypeAlias = Literal["score", "logit", "bootstrap"]
ProportionMethod: TypeAlias = Literal["wilson", "clopper-pearson", "bootstrap"]
