"""Parameters as sympy symbols."""

# mypy: disable-error-code="misc"
from typing import TYPE_CHECKING, Any

import sympy

from symid.rendering.latex_names import name_latex, value_latex

if TYPE_CHECKING:
    from symid.nested.parameterization import Parameter


class Theta(sympy.Symbol):
    """A symbol whose name is a parameter's text, and which knows its own LaTeX."""

    latex: str

    def _latex(self, printer: Any) -> str:
        return self.latex

    def __getstate__(self) -> dict[str, str]:
        return {"latex": self.latex}


def symbol_for(parameter: "Parameter") -> Theta:
    """Return the symbol of a parameter."""
    head, tail = (
        ", ".join(f"{name_latex(v.name)}{{=}}{value_latex(str(v.value))}" for v in part)
        for part in parameter
    )
    symbol = Theta(repr(parameter))
    symbol.latex = rf"\theta({head} \mid {tail})" if tail else rf"\theta({head})"
    return symbol
