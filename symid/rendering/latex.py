"""Queries and formulas in LaTeX: math mode, without delimiters, for amsmath alone."""

# mypy: disable-error-code="misc"
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import sympy
from sympy.core.symbol import Str
from sympy.printing.latex import LatexPrinter

from symid.expression.nodes import OBSERVED, TARGET, Estimand, Expr
from symid.expression.query import Query
from symid.expression.scope import free_variables
from symid.rendering.latex_lines import TIGHT, Box, Joint, boxed, broken, chain, joined, room
from symid.rendering.latex_names import GREEK, distinct_symbols, name_latex, value_latex, word_latex
from symid.rendering.latex_style import LatexStyle
from symid.rendering.symbolic import (
    Slot,
    Summation,
    Where,
    expression_sympy,
    query_sympy,
    symbol_of,
    to_sympy,
    variable_of,
)

BEGIN, END, NEXT_ROW = "\\begin{aligned}\n", "\n\\end{aligned}", " \\\\\n"
_TIMES = Joint(r"\, ", r"{}\times ")
_PLUS, _MINUS, _EQUALS = (Joint(f" {sign} ", f"{{}}{sign} ") for sign in "+-=")
_OVER = Joint(r" \Big/ ", r"\Big/ ")
_GIVEN = Joint(r" \mid ", r"{}\mid ")
_SPACE = Joint(" ")
_SUMMAND = Joint(" ", tight=True)
_DIFFERENTIAL = Joint(r"\, ", tight=True)
_REMARK = Joint(r" \quad ")
_UNDER_SUM = 9.0  # em: a longer list of summed variables is stacked
_STACKED_ROWS = 4
_SHORT_RUN = re.compile(r".{1,16}(?:[ _]|$)|.{1,8}", re.DOTALL)
_LETTERS = re.compile(r"\\?[a-zA-Z]+")


def estimand_latex(estimand: Estimand, **options: Any) -> str:
    """Return a formula, with a line for each named kernel. The options are `LatexStyle`'s."""
    style = LatexStyle.of(options)
    expr = to_sympy(estimand, evaluate=False)
    if not style.lhs:
        return _aligned(_Printer(style, [expr]).rows(expr))
    query = query_sympy(estimand.query)
    free = [symbol_of(name, primes) for name, primes, _ in free_variables(estimand)]
    return _aligned(_Printer(style, [query, expr]).rows(expr, query, free))


def expression_latex(expr: Expr, **options: Any) -> str:
    """Return one line of a formula."""
    return sympy_latex(expression_sympy(expr, evaluate=False), **options)


def query_latex(query: Query, **options: Any) -> str:
    r"""Return a query.

    >>> from symid.parsing.queries import parse_query
    >>> print(query_latex(parse_query("p(Y | do(X))"), lowercase=True, notation="potential"))
    p(Y(x){=}y)
    """
    return sympy_latex(query_sympy(query), **options)


def sympy_latex(expr: Any, left: Any = None, **options: Any) -> str:
    """Return any sympy expression that holds our nodes, or the equation `left = expr`."""
    printer = _Printer(LatexStyle.of(options), [expr] if left is None else [left, expr])
    return _aligned(printer.rows(expr, left))


def _aligned(rows: list[str]) -> str:
    return rows[0] if len(rows) == 1 else BEGIN + NEXT_ROW.join(rows) + END


class _Printer(LatexPrinter):
    """Each method returns a `Box`, so that the result can be broken into lines."""

    printmethod = None  # our nodes' own method leads here

    def __init__(self, style: LatexStyle, exprs: Iterable[Any]) -> None:
        super().__init__()
        self.style = style
        self.width = style.width or math.inf
        self.long = 0.7 * room(self.width)
        self.symbols = distinct_symbols(_names(exprs), style.symbols)
        self.values = _lowered(self.symbols) if style.lowercase else self.symbols
        self.printed: dict[Any, Box] = {}

    def rows(self, expr: Any, left: Any = None, free: Sequence[Any] = ()) -> list[str]:
        """Return the rows of an `aligned`, or one bare row if that holds it all."""
        body, *kernels = expr.args if isinstance(expr, Where) else [expr]
        first = self.box(body)
        if left is not None:
            first = joined(_EQUALS, [self.box(left), first])
        if free:
            anything = chain(r"\text{for any }", [(TIGHT, _listed(map(self.box, free)))])
            first = joined(_REMARK, [first, anything])
        boxes = [first]
        for kernel, definition in kernels:
            named = chain(r"\text{where }", [(TIGHT, self.box(kernel))])
            boxes.append(joined(_EQUALS, [named, self.box(definition)]))
        lines = [line for box in boxes for line in broken(box, self.width)]
        return [f"&{line}" for line in lines] if len(lines) > 1 else [str(lines[0])]

    def box(self, expr: Any) -> Box:
        return boxed(self._print(expr))

    def _print_Where(self, expr: Any) -> str:
        return rf"\left[{_aligned(self.rows(expr))}\right]"

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        name, primes, _ = variable_of(symbol)
        latex = self.values[name]
        return self.breakable(name, f"{{{latex}}}" if primes and "^" in latex else latex, primes)

    _print_Dummy = _print_Symbol

    def breakable(self, name: str, latex: str, primes: int = 0) -> Box:
        """Return a symbol. A name that would fill most of a line may break between its words."""
        box = Box(latex + "'" * primes)
        spellings = (
            {word_latex(s): s for s in (name, name.lower())} if box.width > self.long else {}
        )
        if latex not in spellings:
            return box
        *leading, last = map(word_latex, _SHORT_RUN.findall(spellings[latex]))
        return joined(Joint(), [*leading, last + "'" * primes])

    def _print_Str(self, label: Any) -> str:
        return self.breakable(label.name, value_latex(label.name))

    def _print_Probability(self, term: Any) -> Box:
        source, head, do, tail = term.args
        potential = self.style.notation == "potential"
        # Under do(X), the conditions too are measured in the world where X is set.
        world = tuple(do) if potential else ()
        inside = _listed(self.slot(slot, world) for slot in head)
        given = [self.slot(slot, world) for slot in tail]
        if do and not potential:
            given.insert(0, _enclosed(r"\mathrm{do}(", _listed(map(self.slot, do)), ")"))
        if given:
            inside = joined(_GIVEN, [inside, _listed(given)])
        star = "^{*}" if source.name == TARGET else ""
        kernel = "" if source.name in (OBSERVED, TARGET) else name_latex(source.name)
        if term.is_mean:
            return _enclosed(rf"\mathrm{{E}}{f'_{{{kernel}}}' if kernel else star}[", inside, "]")
        sign = r"\mathrm{Pr}" if self.style.probability == "Pr" else self.style.probability
        return _enclosed(f"{kernel or sign + star}(", inside, ")")

    def slot(self, slot: Any, world: tuple[Any, ...] = ()) -> Box:
        """Return a variable in a term, in the `world` that the term's do() sets."""
        if world:
            return self.event(slot, world)
        if slot not in self.printed:
            self.printed[slot] = self.event(slot, ())
        return self.printed[slot]

    def event(self, slot: Any, world: tuple[Any, ...]) -> Box:
        own = {setting.name for setting in slot.settings} | {slot.name}
        settings = [self.slot(s, world if s.settings else ()) for s in slot.settings]
        settings += [self.slot(setting) for setting in world if setting.name not in own]
        if slot.is_open and not settings:
            return self.box(slot.value)
        symbol = self.symbols[slot.name]
        box = self.breakable(slot.name, symbol)
        if settings:
            stem = f"{{{box}}}" if "_" in box else box
            lowered = Box(f"{stem}_{{{', '.join(settings)}}}")
            # A subscript cannot break, so a long one is written as a potential outcome.
            if self.style.notation == "do" and lowered.width <= self.long:
                box = lowered
            else:
                box = joined(TIGHT, [box, _enclosed("(", _listed(settings), ")")])
        if slot.value is None or (slot.is_open and self.box(slot.value) == symbol):
            return box
        value = self.box(slot.value)
        return joined(TIGHT, [box, "{=}", f"{{{value}}}" if value[0] in "+-" else value])

    def _print_Summation(self, expr: Any) -> Box:
        body, *bound = expr.args
        continuous = [s for s in bound if self.style.is_integrated(variable_of(s).name)]
        signs = _sum_signs([self.box(symbol) for symbol in bound if symbol not in continuous])
        signs += [r"\int"] * bool(continuous)
        box = joined(_SUMMAND, [*signs, self.operand(body)])
        return joined(_DIFFERENTIAL, [box, *(self.differential(symbol) for symbol in continuous)])

    def differential(self, symbol: Any) -> str:
        latex = self.box(symbol)
        return _enclosed(r"d\," if latex.startswith(r"\mathrm") else "d", latex, "")

    def _print_Mul(self, expr: Any) -> Box:
        if (positive := _negated(expr)) is not None:
            return chain("-", [(TIGHT, self.operand(positive))])
        above, below = [], []
        for factor in expr.args:
            if factor.is_Pow and factor.exp.is_negative:
                below.append(factor.base if factor.exp == -1 else factor.base**-factor.exp)
            else:
                above.append(factor)
        if not below:
            return self.product(above)
        top, bottom = self.product(above or [sympy.S.One]), self.product(below)
        width = max(top.width, bottom.width) + 0.6
        if width <= room(self.width):
            return Box(rf"\frac{{{top}}}{{{bottom}}}", width)
        return joined(_OVER, map(_in_brackets, (top, bottom)))  # a fraction cannot break

    def product(self, factors: list[Any]) -> Box:
        if len(factors) == 1:
            return self.box(factors[0])
        boxes = []
        for i, factor in enumerate(factors, 1):
            box = self.box(factor)
            # A sum or a slash reaches to the right, so only the last may go without brackets.
            is_open = isinstance(factor, Summation) or (factor.is_Mul and box.parts)
            boxes.append(
                _in_brackets(box) if factor.is_Add or (is_open and i < len(factors)) else box
            )
        return joined(_TIMES, boxes)

    def _print_Add(self, expr: Any, order: Any = None) -> Box:
        first, *others = sorted(expr.args, key=lambda term: _negated(term) is not None)
        rest = []
        for term in others:
            positive = _negated(term)
            joint, term = (_PLUS, term) if positive is None else (_MINUS, positive)
            rest.append((joint, self.operand(term)))
        return chain(self.box(first), rest)

    def operand(self, expr: Any) -> Box:
        return _in_brackets(self.box(expr)) if expr.is_Add else self.box(expr)


def _negated(expr: Any) -> Any:
    """Return `-expr` with its factors in their order if `expr` has a minus sign, else None."""
    first, *rest = sympy.Mul.make_args(expr)
    if not (first.is_Number and first.is_negative):
        return None
    return sympy.Mul(*([-first] if first != -1 else []), *rest, evaluate=False)


def _enclosed(opening: str, box: Box, closing: str) -> Box:
    if not box.parts:
        return Box(opening + box + closing, Box(opening + closing).width + box.width)
    return joined(TIGHT, [opening, box, closing])


def _in_brackets(box: Box) -> Box:
    return _enclosed(r"\Bigl[", box, r"\Bigr]")


def _listed(boxes: Iterable[Box]) -> Box:
    *leading, last = boxes
    return joined(_SPACE, [*(_enclosed("", box, ",") for box in leading), last])


def _sum_signs(bound: list[Box]) -> list[str]:
    """Return the signs of a sum: a long list is stacked, and a very long one takes several."""
    lines = broken(_listed(bound), _UNDER_SUM, indent=False) if bound else []
    stacks = (lines[i : i + _STACKED_ROWS] for i in range(0, len(lines), _STACKED_ROWS))
    under = (s[0] if len(s) == 1 else "\\substack{" + " \\\\ ".join(s) + "}" for s in stacks)
    return [rf"\sum_{{{latex}}}" for latex in under]


def _names(exprs: Iterable[Any]) -> list[str]:
    """Return the names of all variables in some expressions."""
    names, seen, stack = set(), set(), list(exprs)
    while stack:
        node = stack.pop()
        if id(node) in seen or isinstance(node, Str):
            continue
        seen.add(id(node))
        if isinstance(node, Slot | sympy.Symbol):
            names.add(node.name if isinstance(node, Slot) else variable_of(node).name)
        stack += node.args
    return sorted(names)


def _lowered(symbols: dict[str, str]) -> dict[str, str]:
    """Return the symbols in lower case, except where two would then look the same."""
    lower = {
        name: _lowered_symbol(symbol) if symbol != name_latex(name) else name_latex(name.lower())
        for name, symbol in symbols.items()
    }
    uses = Counter(lower.values())
    return {name: symbols[name] if uses[latex] > 1 else latex for name, latex in lower.items()}


def _lowered_symbol(symbol: str) -> str:
    """Return a symbol with its first letters in lower case, and its scripts as they were."""
    for found in _LETTERS.finditer(symbol):
        lower = found[0].lower()
        if lower[0] != "\\" or lower in GREEK.values():
            return symbol[: found.start()] + lower + symbol[found.end() :]
    return symbol
