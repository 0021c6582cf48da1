"""Effects asked for by name, such as `NDE(X -> Y)`."""

from typing import Any, NamedTuple

from lark import Token

from symid import limits
from symid.expression.query import Event
from symid.names import unquoted
from symid.parsing.language import Language, Mistake


class NamedEffect(NamedTuple):
    """An effect along `paths`, of the treatment's first arm against its second."""

    kind: str
    paths: tuple[tuple[str, ...], ...]
    arms: tuple[str, str]
    conditions: tuple[Event, ...]


class _Builder:
    @staticmethod
    def arms(values: list[Token]) -> tuple[str, ...]:
        return tuple(map(unquoted, values))

    @staticmethod
    def mediator(parts: list[Token]) -> Event:
        return Event(unquoted(parts[0]), unquoted(parts[1]) if parts[1:] else None)

    mediators = tuple
    path = list

    @staticmethod
    def start(parts: list[Any]) -> NamedEffect:
        kind, paths = parts[0][:3].upper(), [part for part in parts if isinstance(part, list)]
        arms = {step for path in paths for step in path if isinstance(step, tuple)}
        names = [tuple(unquoted(step) for step in path if isinstance(step, str)) for path in paths]
        if len(arms) > 1 or len({(path[0], path[-1]) for path in names}) > 1:
            advice = "Start each path at one treatment, and end it at one outcome."
            raise Mistake("The paths belong to different effects.", advice, parts[0])
        if kind != "PSE" and (len(names) > 1 or len(names[0]) > 2):
            advice = f"Write {kind}(X -> Y), with any mediators after a '|'. PSE takes paths."
            raise Mistake(f"{kind} takes one treatment and one outcome.", advice, parts[0])
        conditions = parts[-1] if isinstance(parts[-1], tuple) else ()
        return NamedEffect(kind, tuple(names), arms.pop() if arms else ("1", "0"), conditions)


def _advise(text: str, position: int) -> str:
    return "An effect looks like ATT(X -> Y), or NDE(X=high vs low -> Y | M)."


_WORDS = {"_ARROW": "'->'", "VS": "'vs'", "VBAR": "'|'"}
_EFFECTS = Language("effect", _Builder, _WORDS, _advise, limits.QUERY_CHARACTERS)


def parse_effect(text: str) -> NamedEffect:
    """Return the named effect that `text` states."""
    effect: NamedEffect = _EFFECTS.parse(text)
    return effect
