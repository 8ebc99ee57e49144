"""What an aggregation policy does to a query: it must aggregate, and groups that are too small are merged."""

import re

from sqlglot import exp

import errors
from catalog import Policy

ALLOWED = (exp.Avg, exp.Count, exp.Sum)


def size_query(policy: Policy) -> str:
    """A query for the least size of a group, which is 0 for an exempt role."""
    body = re.sub(r"(?i)NO_AGGREGATION_CONSTRAINT\(\)", "0", policy.body)
    return "SELECT " + re.sub(r"(?i)AGGREGATION_CONSTRAINT\(\s*MIN_GROUP_SIZE\s*=>", "(", body)


def violation(detail: str) -> errors.SqlError:
    # The documentation gives no number for this error.
    return errors.compilation(1003, "42000", f"Aggregation policy violation: {detail}.")


def constrain(source: exp.Expression, size: int) -> bool:
    """Constrains the nearest query that aggregates a source's rows, if there is any."""
    select = source.find_ancestor(exp.Select)
    while select and not aggregates(select) and not select.args.get("group"):
        select = select.find_ancestor(exp.Select)
    if not select:
        return False
    if not all(isinstance(function, ALLOWED) for function in aggregates(select)):
        raise violation("that aggregate function is not allowed")

    if select.meta.get("size", 0) < size:
        select.meta["size"] = size
        if select.args.get("group"):
            merge_small_groups(select, size)
        else:
            blank_if_small(select, size)
    return True


def aggregates(select: exp.Select) -> list[exp.AggFunc]:
    return [function for function in select.find_all(exp.AggFunc) if function.parent_select is select]


def merge_small_groups(select: exp.Select, size: int) -> None:
    """The rows of small groups go to a remainder group, whose key is NULL."""
    keys = select.args["group"].expressions
    if select.args.get("joins") or not all(isinstance(key, exp.Column) for key in keys):
        raise errors.unsupported("a join or a computed key under an aggregation policy")
    names = [key.this.sql("duckdb") for key in keys]
    is_large = f"count(*) OVER (PARTITION BY {', '.join(names)}) >= {size}"
    replaced = ", ".join(f"CASE WHEN {is_large} THEN {name} END AS {name}" for name in names)

    rows = exp.select(exp.Var(this=f"* REPLACE ({replaced})"))
    source = select.args["from_"].this
    alias = exp.to_identifier(source.alias_or_name, quoted=True)
    for clause in ("from_", "where"):
        rows.set(clause, select.args.pop(clause, None))
    select.set("from_", exp.From(this=rows.subquery(alias, copy=False)))


def blank_if_small(select: exp.Select, size: int) -> None:
    for function in aggregates(select):
        is_large = exp.Var(this=f"count(*) >= {size}")
        function.replace(exp.Case(ifs=[exp.If(this=is_large, true=function.copy())]))
