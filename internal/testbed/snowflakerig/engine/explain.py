"""EXPLAIN, which compiles a query and lists what it would read. Only the plan's leaves are given."""

import query
from context import Context
from datatypes import NUMBER, TEXT
from lexer import Cursor
from results import Result


def explain(context: Context, cursor: Cursor) -> Result:
    cursor.accept("USING TABULAR")
    leaves = query.plan(context, cursor.rest()).leaves
    rows: list[list[object]] = [[None, None, "GlobalStats", None], [1, 0, "Result", None]]
    rows += [[1, number, operation, name] for number, (operation, name) in enumerate(leaves, 1)]
    return Result([("step", NUMBER), ("id", NUMBER), ("operation", TEXT), ("objects", TEXT)], rows)
