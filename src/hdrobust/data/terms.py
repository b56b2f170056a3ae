"""A formula's terms on a table: which are absorbed, and how old and new rows become columns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hdrobust.arrays import Array
from hdrobust.checks import require_finite
from hdrobust.data.columns import (
    as_table,
    gaps,
    in_numpy,
    is_categorical,
    is_numeric,
    numbers,
    require_columns,
    require_distinct,
)
from hdrobust.data.containers import to_pandas
from hdrobust.data.expansion import Product, expand, precedence, require_expandable_terms
from hdrobust.data.expressions import Formula
from hdrobust.data.factors import (
    MOST_DUMMIES,
    MOST_DUMMY_ENTRIES,
    Factor,
    absorbed_remark,
    crossed,
    distinct,
)
from hdrobust.data.inputs import Inputs
from hdrobust.data.request import Request
from hdrobust.data.rows import complete
from hdrobust.data.variables import Variable


@dataclass(frozen=True)
class Terms:
    """Encodes new rows as the data were. `empty` has the columns in use, with no rows."""

    expanded: list[Product]
    absorbed: list[Product]
    has_baselines: bool
    empty: pd.DataFrame

    def __call__(self, X_new: Any) -> tuple[Array, list[Factor]]:
        table = to_pandas(as_table(X_new), only=self.empty.columns)
        table = table.rename(columns=lambda name: name if name in self.empty else str(name))
        require_columns(table, list(self.empty.columns), "X_new")
        rows = table.index
        table = _table({name: self._as_fitted(table[name]) for name in self.empty}, len(rows))
        values = {each: each.apply(table) for term in self.expanded for each in term}
        for variable, value in values.items():
            if variable.factor:
                values[variable] = replace(
                    variable.factor, codes=variable.factor.match(value, rows)
                )
        factors = [crossed([each.apply(table) for each in term]) for term in self.absorbed]
        return expand(self.expanded, values, self.has_baselines, len(rows)).X, factors

    def _as_fitted(self, column: pd.Series) -> pd.Series:
        """A new column means what the data's did, whatever its own dtype."""
        fitted = self.empty[column.name]
        require_finite(gaps(column), "X_new", column.index, [column.name])
        if is_categorical(fitted):
            levels = fitted.cat.categories.to_numpy(object)
            known = Factor(str(column.name), np.arange(len(levels)), levels)
            codes = known.match(Factor.from_labels(known.name, column), column.index)
            return pd.Series(pd.Categorical.from_codes(codes, dtype=fitted.dtype))
        if is_categorical(column):
            column = column.astype(object)
        if fitted.dtype.kind in "biuf" and not is_numeric(column):
            numbers(column, "X_new")
        return in_numpy(column)


def read_terms(
    formula: Formula,
    table: pd.DataFrame,
    inputs: Inputs,
    request: Request,
    scope: Mapping[str, Any],
) -> Inputs:
    """Fill in X, and y if the formula has a response. `inputs` has the table's rows in use."""
    n, rows = len(inputs.y), inputs.rows
    in_use = slice(None) if inputs.in_use is None else inputs.in_use
    table = _table({name: in_numpy(table[name][in_use]) for name in formula.columns}, n)
    variables = {each: Variable(each, scope, n) for term in formula.right for each in term}
    terms = [tuple(variables[each] for each in term) for term in formula.right]
    effects = [tuple(Variable(each, scope, n, True) for each in term) for term in formula.effects]
    response = [Variable(formula.left, scope, n)] if formula.left else []
    values = {
        variable: variable.fit(table, rows, lacks_rows=inputs.in_use is not None)
        for variable in [*response, *variables.values(), *(v for term in effects for v in term)]
    }
    for variable in variables.values():
        _refuse_identifier(variable, n)
    large = [] if request.penalised else _large_factors(terms, n)
    terms = [term for term in terms if term not in large]
    require_expandable_terms(terms, values, n)

    written, found = ([_effects(term, values) for term in part] for part in (effects, large))
    absorbed = distinct([*written, *inputs.absorbed, *found])
    intercept = inputs.intercept and formula.intercept
    has_baselines = intercept or bool(absorbed)
    expansion = expand(terms, values, has_baselines, n)
    require_distinct(expansion.names)
    remarks = inputs.remarks + [absorbed_remark(factor) for factor in found]
    for term, width in zip(terms, expansion.widths, strict=True):
        if width == 0 and len(term) == 1:
            remarks.append(f"{term[0].name} has one level, and so no coefficient.")
    used = replace(formula, left=None).columns
    inputs = replace(
        inputs,
        X=expansion.X,
        y=_response(response[0], values) if response else inputs.y,
        intercept=intercept,
        absorbed=absorbed,
        remarks=remarks,
        columns=expansion.names,
        precedence=precedence(terms, expansion.widths),
        encode=Terms(terms, effects + large, has_baselines, table.iloc[:0][used].copy()),
    )
    return _defined_rows(inputs, request.drops_missing)


def _table(columns: dict[Any, pd.Series], n: int) -> pd.DataFrame:
    """Rows go by position, since labels may repeat."""
    arrays = {name: column.array for name, column in columns.items()}
    return pd.DataFrame(arrays, index=pd.RangeIndex(n), copy=False)


def _large_factors(terms: list[Product], n: int) -> list[Product]:
    """The terms that are one plain category of many levels, which no other term uses."""
    uses = Counter(variable for term in terms for variable in term)
    return [
        (variable,)
        for variable, *others in terms
        if not others
        and uses[variable] == 1
        and variable.expression.plain_column is not None
        and variable.factor
        and len(variable.factor.levels) > min(MOST_DUMMIES, MOST_DUMMY_ENTRIES / n)
    ]


def _refuse_identifier(variable: Variable, n: int) -> None:
    """A column that nearly names the rows is a category only where the formula says so."""
    if variable.factor and variable.coding is None:
        count = len(variable.factor.levels)
        if count == n > 2 or count > max(n / 2, MOST_DUMMIES):
            raise ValueError(
                f"column {variable.name} has {count:,} different values in {n:,} rows, like an "
                "identifier: leave it out, or absorb it if its levels are meant"
            )


def _effects(term: Product, values: dict[Variable, Any]) -> Factor:
    for variable in term:
        if variable.factor is None:
            raise ValueError(f"{variable.name} cannot be absorbed: it is not a label for each row")
    return crossed([values[variable].take(slice(None)) for variable in term])


def _response(variable: Variable, values: dict[Variable, Any]) -> Array:
    y = values[variable]
    if not isinstance(y, np.ndarray) or y.shape[1:] not in ((), (1,)):
        raise ValueError(f"the response must be one numeric column, not {variable.name}")
    return np.array(y, dtype=float).ravel()


def _defined_rows(inputs: Inputs, drops_missing: bool) -> Inputs:
    """A term may have no value, as `lag(x)` in the first row. An infinite one is not missing."""
    checked = [(inputs.y[:, None], "the data", [inputs.response])]
    checked.append((inputs.X, "the data", inputs.column_names))
    for values, name, columns in checked:
        if drops_missing and (is_infinite := np.isinf(values)).any():
            require_finite(np.where(is_infinite, values, 0.0), name, inputs.rows, columns)
    return complete(inputs, checked, drops_missing)
