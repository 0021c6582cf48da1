"""A formula as a Python module that needs only NumPy.

The module is the formula's plan, followed by a copy of the code that `evaluate` runs it with.
"""

import ast
import inspect
import json
from typing import Any

from sympy import Basic, Dict, Function, Integer, Symbol, Tuple
from sympy.core.symbol import Str
from sympy.printing.pycode import PythonCodePrinter

from symid.expression.nodes import Estimand
from symid.expression.notation import query_text
from symid.expression.scope import free_variables
from symid.numeric import cells, gradient, inference, tape
from symid.numeric.compiler import Step
from symid.numeric.plan import Plan
from symid.rendering.text import estimand_text
from symid.tables import tally

_RUNTIME = (tally, cells, tape, gradient, inference)
_MODULE = '''\
"""Plug-in estimates of one causal query. Written by symid; needs only NumPy.

{description}
Call `estimate(data)`. The function `formula` holds the steps, and the rest carries them out.
"""

{imports}

# The columns behind each axis, the value of each constant, and the result's leading columns.
AXES = {axes}
CONSTANTS = {constants}
COLUMNS = {columns}
# For each table: its distribution, the columns that are counted, and those that are averaged.
TABLES = {tables}


def formula(tape):
    """Return the formula's table, computed on `tape`."""
{steps}


def estimate(data, weights=None, weight_type=None, categorical=(), level=0.95):
    """Return a dict of columns: the query's variables, estimate, se, lower, upper, rows, left_out.

    `data` is {data}.
    `weights` names a column of counts. Fractional weights give standard errors only if
    `weight_type` is "frequency" or "sampling". Rows with a missing value are left out.
    """
    counts = []
    for source, variables, outcomes in TABLES:
        table, weight, kind = (entry(option, source) for option in (data, weights, weight_type))
        columns = {{name: column(table, name) for name in (*variables, *outcomes, weight) if name}}
        counts.append(tally(columns, variables, outcomes, weight, kind, categorical))
    tape = Tape(Cells(counts, AXES, CONSTANTS))
    return tabulate(tape, formula(tape), COLUMNS, {scale}, level)


def entry(option, source):
    """Return what a dict by distributions holds for `source`, or else the option itself."""
    if source and isinstance(option, dict) and all(str(key).endswith(")") for key in option):
        by_source = {{key.replace(" ", ""): value for key, value in option.items()}}
        return by_source.get(source.replace(" ", ""))
    if {several} and not (option is None or isinstance(option, str)):
        raise DataError(f"Pass a dict with a table under each of {{[t[0] for t in TABLES]}}.")
    return option


def column(table, name):
    """Return one column of a table as an array."""
    try:
        values = np.asarray(table[name])
    except Exception as error:  # Each library has its own error for a missing column.
        raise DataError(f"The data have no column {{name!r}}.") from error
    return np.asarray(table[name], object) if values.dtype.kind == "U" else values


class DataError(ValueError):
    """Data that cannot give the number asked for."""


class LimitError(DataError):
    """A table too large to compute."""


class SymidWarning(UserWarning):
    """A result with missing estimates."""


{runtime}
'''


class Operation(Function):  # type: ignore[misc]
    """A call of a tape's method: `Operation(name, positional arguments, keyword pairs)`."""


class TapePrinter(PythonCodePrinter):  # type: ignore[misc]
    """Prints operations. Users' names appear only inside string literals."""

    def _print_Operation(self, call: Operation) -> str:
        name, positional, keywords = call.args
        arguments = [self._print(argument) for argument in positional]
        arguments += [f"{key.name}={self._print(value)}" for key, value in keywords]
        return f"tape.{name.name}({', '.join(arguments)})"

    def _print_Str(self, text: Str) -> str:
        return _literal(text.name)

    def _print_Tuple(self, items: Tuple) -> str:
        return f"[{', '.join(map(self._print, items))}]"

    def _print_Dict(self, mapping: Dict) -> str:
        pairs = sorted(f"{self._print(k)}: {self._print(v)}" for k, v in mapping.items())
        return f"{{{', '.join(pairs)}}}"


def python_module(estimand: Estimand, plan: Plan) -> str:
    """Return the source of a module that defines `estimate(data, weights=None)`."""
    imports, runtime = _runtime()
    tables = [(source and query_text(source), *columns) for source, *columns in plan.tables]
    several = plan.sources > 1
    return _MODULE.format(
        description=_description(estimand),
        imports=imports,
        axes=_literal(plan.axes),
        constants=_literal(plan.constants),
        columns=_literal(plan.columns),
        tables=_literal(tables),
        steps=_steps(plan),
        data="a dict with a table under each distribution of TABLES"
        if several
        else "a data frame, or a dict of columns",
        several=several,
        scale=_literal(plan.scale),
        runtime=runtime,
    )


def _steps(plan: Plan) -> str:
    printer, lines = TapePrinter(), []
    symbols: dict[Step, Symbol] = {}
    for number, step in enumerate(plan.steps, 1):
        positional = [*(symbols[earlier] for earlier in step.inputs), *map(_atom, step.arguments)]
        keywords = [Tuple(Str(key), _atom(value)) for key, value in step.options.items()]
        call = Operation(Str(step.operation), Tuple(*positional), Tuple(*keywords), evaluate=False)
        symbols[step] = Symbol(f"t{number}")
        target = "return" if step is plan.steps[-1] else f"{symbols[step]} ="
        lines.append(f"    {target} {printer.doprint(call)}")
    return "\n".join(lines)


def _atom(value: Any) -> Basic:
    """Return a plan's argument as a sympy object, without ever parsing text as code."""
    if isinstance(value, str):
        return Str(value)
    if isinstance(value, dict):
        return Dict({Str(key): Str(label) for key, label in value.items()})
    return Tuple(*map(_atom, value)) if isinstance(value, list) else Integer(value)


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_literal(k)}: {_literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    return repr(value)


def _description(estimand: Estimand) -> str:
    """Return the formula as the text of a docstring."""
    lines = f"{query_text(estimand.query)} = {estimand_text(estimand)}".split("\n")
    if free := free_variables(estimand):
        lines.append(f"for any {', '.join(v.label for v in free)}, over which estimates are pooled")
    escaped = (
        "".join(c if c.isprintable() and c != "\\" else repr(c)[1:-1] for c in line)
        for line in lines
    )
    return "".join(f"    {line}\n" for line in escaped).replace('""', '"\\"')


def _runtime() -> tuple[str, str]:
    """Return the imports and the code of the modules that run a plan."""
    imported: dict[str, set[str]] = {}
    plain, bodies = set(), []
    for module in _RUNTIME:
        source = inspect.getsource(module)
        header = [n for n in ast.parse(source).body if isinstance(n, ast.Import | ast.ImportFrom)]
        for node in header:
            if isinstance(node, ast.Import):
                plain.add(ast.unparse(node))
            elif node.module and not node.module.startswith("symid"):
                imported.setdefault(node.module, set()).update(name.name for name in node.names)
        bodies.append("\n".join(source.split("\n")[header[-1].end_lineno :]).strip())
    lines = [f"from {m} import {', '.join(sorted(names))}" for m, names in sorted(imported.items())]
    return "\n".join([*sorted(plain), *lines]), "\n\n\n".join(bodies)
