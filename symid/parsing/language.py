"""What the parsers share: building one, guarding it, and explaining its failures."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from symid import limits
from symid.errors import ParseError, pointed
from symid.grammar import grammar_text

_WORDS = {
    "NAME": "a name",
    "VALUE": "a value",
    "$END": "the end",
    "RPAR": "')'",
    "LPAR": "'('",
    "RSQB": "']'",
    "LSQB": "'['",
    "RBRACE": "'}'",
    "LBRACE": "'{'",
    "COMMA": "','",
    "EQUAL": "'='",
    "BAR": "'|'",
}
_BRACKET_OR_SKIPPED = r"""[][(){}]|"(?:[^"\\\n]|\\.)*+"?|(?<![\w'"])'[^'\n]*+'?|#[^\n]*"""


class Mistake(Exception):
    """Raised while parsing, to blame `token` (up to `last`, if given) for a problem."""

    def __init__(self, problem: str, advice: str, token: Token, last: Token | None = None) -> None:
        self.problem, self.advice = problem, advice
        self.start, self.end = token.start_pos or 0, (last or token).end_pos or 0

    def within(self, text: str) -> ParseError:
        """Return the error that shows this mistake in the text."""
        message = pointed(self.problem, text, self.start, self.end, self.advice)
        return ParseError(message, self.start)


class Language:
    """An LALR parser, built on first use, whose `transformer` has a method for each rule.

    `words` names terminals for messages. `advise(text, position)` offers a fix for a syntax error.
    """

    def __init__(
        self,
        name: str,
        transformer: object,
        words: Mapping[str, str],
        advise: Callable[[str, int], str],
        longest: int,
    ) -> None:
        self.name, self.transformer, self.advise, self.longest = name, transformer, advise, longest
        self.words = _WORDS | dict(words)

    @cached_property
    def _parser(self) -> Lark:
        grammar = grammar_text(self.name)
        return Lark(grammar, parser="lalr", transformer=self.transformer, maybe_placeholders=False)

    def parse(self, text: str) -> Any:
        """Return what the transformer makes of `text`, or raise `ParseError`."""
        if len(text) > limits.NESTING:
            limits.check_limit(len(text), self.longest, f"characters in the {self.name}")
            check_nesting(text)
        try:
            return self._parser.parse(text)
        except Mistake as mistake:
            raise mistake.within(text) from None
        except UnexpectedInput as error:
            raise self._syntax_error(text, error) from None

    def _syntax_error(self, text: str, error: UnexpectedInput) -> ParseError:
        assert isinstance(error, UnexpectedToken | UnexpectedCharacters)
        start = error.pos_in_stream or 0
        found = str(error.token) if isinstance(error, UnexpectedToken) else error.char
        if not found:
            start = len(text.rstrip())
        probe: Any = getattr(error, "interactive_parser", None)
        accepted = probe.accepts() if probe else ()
        expected = sorted({self.words[name] for name in accepted if name in self.words})
        problem = (
            f"The {self.name} has an unexpected {found[:40]!r}"
            if found
            else f"The {self.name} ends too soon"
        )
        problem += f": expected {' or '.join(expected)}." if expected else "."
        if found in ('"', "'"):
            advice = "Close the quote on the same line."
        elif found and found in "“”‘’":
            advice = 'Use straight quotes: "blood pressure".'
        else:
            advice = self.advise(text, start)
        return ParseError(pointed(problem, text, start, start + len(found), advice), start)


def check_nesting(text: str) -> None:
    """Raise `LimitError` if brackets nest too deeply, before a parser spends time on them."""
    if sum(map(text.count, "([{")) <= limits.NESTING:
        return
    depth = 0
    for match in re.finditer(_BRACKET_OR_SKIPPED, text):
        if match[0] in "([{":
            depth += 1
            limits.check_limit(depth, limits.NESTING, "brackets inside one another")
        elif match[0] in ")]}":
            depth = max(0, depth - 1)
