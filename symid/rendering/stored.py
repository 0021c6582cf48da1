"""Formulas as JSON, which later releases go on reading. docs/formulas.md states the format."""

import json
from typing import Any

from symid import limits
from symid.errors import ParseError
from symid.expression.nodes import (
    Constant,
    Difference,
    Estimand,
    Expr,
    Kernel,
    Product,
    Ratio,
    Sum,
    Term,
    Value,
    Variable,
    Variables,
)
from symid.expression.notation import query_text
from symid.expression.query import Quantity
from symid.expression.scope import children, free_variables, nodes
from symid.expression.sources import supplier
from symid.parsing.queries import parse_query
from symid.rendering.text import estimand_text

FORMAT, VERSION = "symid-formula", 1


def to_json(estimand: Estimand, **context: Any) -> str:
    """Return a formula as JSON, with further keys such as the graph's text."""
    kernels = [
        {"name": k.name, "head": _dump(k.head), "tail": _dump(k.tail), "body": _dump_node(k.body)}
        for k in estimand.kernels
    ]
    record = {
        "format": FORMAT,
        "version": VERSION,
        "query": query_text(estimand.query),
        **context,
        "given": [query_text(source) for source in estimand.given],
        "text": estimand_text(estimand),
        "free": [variable.name for variable in free_variables(estimand)],
        "body": _dump_node(estimand.body),
        "kernels": kernels,
    }
    lines = (f"  {json.dumps(k)}: {json.dumps(v, ensure_ascii=False)}" for k, v in record.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def from_json(text: str) -> tuple[Estimand, dict[str, Any]]:
    """Return the formula that `to_json` wrote, and the whole record."""
    limits.check_limit(len(text), limits.GRAPH_BYTES, "characters in the stored formula")
    try:
        record = json.loads(text)
        if record["format"] != FORMAT:
            raise ValueError(f"its format is {record['format']!r}")
        if record["version"] != VERSION:
            raise ParseError(
                f"The stored formula has format version {record['version']}, and this symid "
                f"reads version {VERSION}. Upgrade symid."
            )
        kernels = tuple(
            Kernel(
                _kernel_name(k["name"]), _load(k["head"]), _load(k["tail"]), _load_node(k["body"])
            )
            for k in record["kernels"]
        )
        given = tuple(q for q in map(parse_query, record["given"]) if isinstance(q, Quantity))
        estimand = Estimand(
            parse_query(record["query"]), _load_node(record["body"]), kernels, given
        )
        _check(estimand)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ParseError(f"This is not a formula that symid stored: {problem}.") from None
    return estimand, record


def _dump(variables: Variables) -> list[Any]:
    return [
        {"name": name, "value": value}
        if value is not None
        else {"name": name, "primes": primes}
        if primes
        else name
        for name, primes, value in variables
    ]


def _dump_node(expr: Expr) -> dict[str, Any]:
    match expr:
        case Term(head, tail, do, source, is_mean):
            parts = {"head": _dump(head), "tail": _dump(tail), "do": _dump(do)}
            return {"type": "mean" if is_mean else "term", "source": source, **parts}
        case Sum(bound, body):
            return {"type": "sum", "over": _dump(bound), "of": [_dump_node(body)]}
        case Value(variable):
            return {"type": "value", "variable": _dump((variable,))[0]}
        case Constant(number):
            return {"type": "constant", "number": number}
        case _:
            return {"type": type(expr).__name__.lower(), "of": [*map(_dump_node, children(expr))]}


def _load(entries: list[Any]) -> Variables:
    variables = [Variable(e) if isinstance(e, str) else Variable(**e) for e in entries]
    for name, primes, value in variables:
        if not (name and isinstance(name, str) and isinstance(value, str | None)):
            raise ValueError("a name or a value is not text")
        if primes not in range(limits.NESTING):
            raise ValueError(f"{name} has {primes!r} primes")
    return tuple(variables)


def _load_node(node: dict[str, Any], depth: int = 0) -> Expr:
    limits.check_limit(depth, 4 * limits.NESTING, "nodes inside one another")
    kind = node["type"]
    if kind in ("term", "mean"):
        head, tail, do = (_load(node[part]) for part in ("head", "tail", "do"))
        return Term(head, tail, do, node["source"], kind == "mean")
    if kind == "value":
        return Value(_load([node["variable"]])[0])
    if kind == "constant":
        return Constant(int(node["number"]))
    inside = [_load_node(part, depth + 1) for part in node["of"]]
    if kind == "sum":
        return Sum(_load(node["over"]), *inside)
    if kind == "product" and len(inside) > 1:
        return Product(tuple(inside))
    if kind in ("ratio", "difference"):
        return (Ratio if kind == "ratio" else Difference)(*inside)
    raise ValueError(f"{kind!r} with {len(inside)} parts is not a node")


def _kernel_name(name: str) -> str:
    if not (isinstance(name, str) and name.isascii() and name[:1] == "q" and name[1:].isdecimal()):
        raise ValueError(f"{name!r} is not the name of a kernel")
    return name


def _check(estimand: Estimand) -> None:
    """Refuse a tree that uses a kernel before its definition, or data that are not given."""
    defined: set[str] = set()
    for name, line in [*((k.name, k.body) for k in estimand.kernels), ("", estimand.body)]:
        for term in (node for node in nodes(line) if isinstance(node, Term)):
            if term.is_kernel and term.source not in defined:
                raise ValueError(f"the kernel {term.source!r} is used before it is defined")
            if estimand.given and not term.is_kernel:
                supplier(term, estimand.given)
        defined.add(name)
