"""Which columns a formula uses. formulaic evaluates terms, so they are held to plain arithmetic."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from formulaic import Formula
from formulaic.errors import FormulaicError
from formulaic.parser.types import Factor
from formulaic.transforms import TRANSFORMS

from hdrobust.spelling import unknown

FUNCTIONS = [
    *(name for name in TRANSFORMS if name not in ("np", "Q", "lag")),
    *(f"contr.{name}" for name in ("treatment", "sum", "helmert", "diff", "poly")),
    *(f"np.{name}" for name, value in vars(np).items() if isinstance(value, np.ufunc)),
    *("np.where", "np.clip", "np.mean", "np.median", "np.std"),
]
_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Constant, ast.List, ast.Tuple, ast.keyword)
_SYMBOLS = (ast.operator, ast.unaryop, ast.cmpop, ast.expr_context)
_QUOTED = re.compile(r"`([^`]*)`")


@dataclass(frozen=True)
class Use:
    column: str
    as_categories: bool = False


def read_formula(formula: str, available: list[str]) -> tuple[list[Use], list[Use]]:
    """The columns on the left of the formula, and on the right, where a dot means `available`."""
    try:
        parsed = Formula.from_spec(
            formula, context={"__formulaic_variables_available__": available}
        )
        sides = [getattr(parsed, side, None) for side in ("lhs", "rhs")]
        if not all(isinstance(side, Formula) for side in sides):
            raise ValueError(f"a formula reads 'response ~ terms', not {formula!r}")
        left, right = (
            [use for term in side or [] for each in term.factors for use in _uses(each, available)]
            for side in sides
        )
    except (FormulaicError, SyntaxError) as error:
        raise ValueError(f"cannot read the formula: {str(error).splitlines()[0]}") from None
    return left, right


def _uses(factor: Factor, columns: Collection[str]) -> Iterator[Use]:
    if factor.eval_method is Factor.EvalMethod.LOOKUP:
        yield Use(factor.expr)
    elif factor.eval_method is Factor.EvalMethod.PYTHON:
        quoted = {f"_quoted_{i}": name for i, name in enumerate(_QUOTED.findall(factor.expr))}
        stand_ins = iter(quoted)
        code = _QUOTED.sub(lambda _: next(stand_ins), factor.expr)
        for use in _walk(ast.parse(code.strip(), mode="eval").body, columns):
            yield Use(quoted.get(use.column, use.column), use.as_categories)


def _walk(node: ast.AST, columns: Collection[str]) -> Iterator[Use]:
    if isinstance(node, ast.Call):
        function, arguments = ast.unparse(node.func), [*node.args, *node.keywords]
        if function not in FUNCTIONS:
            raise ValueError(f"the formula has an {unknown('function', function, FUNCTIONS)}")
        if function == "C" and arguments and isinstance(arguments[0], ast.Name):
            yield Use(ast.unparse(arguments.pop(0)), as_categories=True)
        for argument in arguments:
            yield from _walk(argument, columns)
    elif isinstance(node, ast.Name):
        if node.id in columns or node.id not in FUNCTIONS:
            yield Use(node.id)
    elif isinstance(node, _ARITHMETIC + _SYMBOLS):
        for child in ast.iter_child_nodes(node):
            yield from _walk(child, columns)
    elif (text := ast.unparse(node)) not in FUNCTIONS:
        raise ValueError(f"a formula cannot hold {text!r}: if it is a column, write `{text}`")
