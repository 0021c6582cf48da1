"""The options of `estimate`, checked."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

from symid.errors import OptionError, QueryError, check_choice, suggestion
from symid.limits import check_limit

if TYPE_CHECKING:
    from symid.numeric.evaluation import PerTable

PLUG_IN, REGRESSION, WEIGHTING, DOUBLY_ROBUST = METHODS = (
    "plug-in",
    "regression",
    "weighting",
    "doubly robust",
)
RESAMPLES, MOST_RESAMPLES = 500, 100_000

Terms: TypeAlias = str | Iterable[str] | Mapping[str, str | Iterable[str]]


@dataclass(frozen=True)
class Settings:
    """See `estimate` for the meaning of each."""

    method: str | None
    categorical: tuple[str, ...]
    numeric: tuple[str, ...]
    weights: "PerTable"
    weight_type: "PerTable"
    terms: Terms
    per_arm: bool | None
    learners: tuple[Any, ...]
    bootstrap: int
    cluster: str | None
    seed: int
    level: float

    def __post_init__(self) -> None:
        if self.method is not None:
            check_choice("method", self.method, METHODS)
        if self.method == PLUG_IN and self.asks_for_models:
            raise OptionError(
                "The plug-in fits no model, so it takes no terms, per_arm, numeric or learner."
            )
        if both := [name for name in self.numeric if name in self.categorical]:
            raise OptionError(f"{both[0]!r} cannot be both categorical and numeric.")
        if self.bootstrap:
            check_whole("bootstrap, the number of resamples,", self.bootstrap, 2)
        check_limit(self.bootstrap, MOST_RESAMPLES, "resamples")
        check_whole("seed", self.seed, 0)
        if not isinstance(self.level, Real) or not 0 < self.level < 1:
            raise OptionError(f"level lies between 0 and 1, such as 0.95, not {self.level!r}.")
        if self.is_saturated and (self.learners or self.numeric):
            raise OptionError("Saturated models take no learner and no numeric column.")

    @property
    def asks_for_models(self) -> bool:
        """Whether some option only makes sense for working models."""
        return bool(self.terms or self.per_arm or self.learners or self.numeric)

    @property
    def is_saturated(self) -> bool:
        """Whether every model has a parameter for each stratum."""
        return self.terms in ("saturated", ("saturated",), ["saturated"])

    @property
    def weighting(self) -> tuple[str | None, str | None]:
        """The column of weights and their type, where there is one table."""
        from symid.numeric.evaluation import for_source  # slow to import, for `simulate`

        return for_source(self.weights, None), for_source(self.weight_type, None)


def check_whole(option: str, value: object, least: int) -> None:
    """Raise `OptionError` unless `value` is a whole number, and at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{option} must be a whole number from {least} up, not {value!r}.")


def several(option: Any) -> tuple[Any, ...]:
    """Return an option's entries: none for None, and one for text or any other single thing."""
    if isinstance(option, Iterable) and not isinstance(option, str):
        return tuple(option)
    return () if option is None else (option,)


def vertices_named(option: str, names: Collection[str], known: Sequence[str]) -> tuple[str, ...]:
    """Return one name or several as a tuple, after checking that the graph has them."""
    names = several(names)
    for name in names:
        if name not in known:
            advice = suggestion(str(name), known)
            raise QueryError(f"{option} names {name!r}, which is not in the graph. {advice}")
    return names
