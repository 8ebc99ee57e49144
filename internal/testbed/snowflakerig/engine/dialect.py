"""Parses a query, refusing what sqlglot takes but Snowflake does not."""

import re

import sqlglot
from sqlglot import exp

import errors
from datatypes import parse_type
from lexer import RESERVED, Cursor

# Documented functions that run correctly here. Snowflake has many more.
FUNCTIONS = frozenset(
    re.findall(
        r"[\w$]+",
        """ANY_VALUE APPROX_COUNT_DISTINCT AVG BOOLAND_AGG BOOLOR_AGG COUNT COUNT_IF LISTAGG MAX MAX_BY MEDIAN MIN
        MIN_BY STDDEV STDDEV_POP STDDEV_SAMP SUM VARIANCE VAR_POP VAR_SAMP
        DENSE_RANK FIRST_VALUE LAG LAST_VALUE LEAD RANK ROW_NUMBER
        COALESCE DECODE EQUAL_NULL GREATEST IFF IFNULL LEAST NULLIF NULLIFZERO NVL NVL2 ZEROIFNULL
        ABS CEIL EXP FLOOR HASH LN MOD POW POWER ROUND SIGN SQRT
        CHARINDEX CHR CONCAT CONCAT_WS CONTAINS ENDSWITH LEFT LEN LENGTH LOWER LPAD LTRIM MD5 POSITION REPEAT
        REPLACE REVERSE RIGHT RPAD RTRIM SPLIT_PART STARTSWITH SUBSTR SUBSTRING TRIM UPPER
        REGEXP_COUNT REGEXP_LIKE REGEXP_REPLACE REGEXP_SUBSTR RLIKE
        CONVERT_TIMEZONE CURRENT_DATE CURRENT_TIMESTAMP DATEADD DATEDIFF DATE_PART DATE_TRUNC DAY EXTRACT HOUR
        LAST_DAY MINUTE MONTH QUARTER SECOND SYSDATE TIMEADD TIMESTAMPADD TIMESTAMPDIFF YEAR
        CAST TRY_CAST TO_BINARY TO_BOOLEAN TO_CHAR TO_DATE TO_DOUBLE TO_NUMBER TO_TIMESTAMP TO_TIMESTAMP_LTZ
        TO_TIMESTAMP_NTZ TO_TIMESTAMP_TZ TO_VARCHAR TO_VARIANT TRY_TO_DATE TRY_TO_DOUBLE TRY_TO_NUMBER
        ARRAY_CONSTRUCT OBJECT_CONSTRUCT PARSE_JSON
        CURRENT_ACCOUNT CURRENT_DATABASE CURRENT_ROLE CURRENT_SCHEMA CURRENT_USER CURRENT_WAREHOUSE GET_DDL
        SYSTEM$LAST_CHANGE_COMMIT_TIME""",
    )
)
BEFORE_PARENTHESIS = RESERVED | {"CASE", "WHEN", "JOIN", "USING", "OVER", "EXCEPT", "ROLLUP", "CUBE", "SETS"}
FOREIGN = (exp.Filter, exp.SimilarTo, exp.Glob, exp.IntDiv, exp.AtTimeZone, exp.Returning, exp.Lock)


def parse(sql: str) -> exp.Expression:
    """Returns the tree, with every name folded and every string decoded as Snowflake would."""
    cursor = Cursor(sql)
    try:
        tree = sqlglot.parse_one(cursor.sql, read="snowflake")
    except sqlglot.ParseError as error:
        first = error.errors[0] if error.errors else {}
        where = f"line {first.get('line', 1)} at position {first.get('col', 0)}"
        raise errors.compilation(
            1003, "42000", f"syntax error {where} unexpected '{first.get('highlight', '')}'."
        ) from error
    tokens = {token.start: token for token in cursor.tokens}
    names = set()
    for node in tree.walk():
        token = tokens.get(node.meta.get("start", -1))
        if isinstance(node, exp.Identifier):
            if token and token.bare in RESERVED:
                raise errors.syntax(sql, token.start, token.value)
            if token and token.kind == "string":
                raise errors.syntax(sql, token.start, sql[token.start : token.end])
            if isinstance(node.parent, exp.TableAlias | exp.Table):
                names.add(node.meta.get("start"))
            node.set("this", node.name if node.quoted else node.name.upper())
            node.set("quoted", True)
        elif node.is_string and token and token.kind == "string":
            node.set("this", token.value)
        elif isinstance(node, exp.Sum) and isinstance(node.this.unnest(), exp.Predicate | exp.Connector | exp.Not):
            raise errors.compilation(1044, "42P13", "Invalid argument types for function 'SUM': (BOOLEAN)")
        elif is_foreign(node):
            raise errors.compilation(1003, "42000", f"syntax error: unexpected {node.key.upper()}.")
    check_calls(cursor, names)
    return tree


def is_foreign(node: exp.Expression) -> bool:
    return (
        isinstance(node, FOREIGN)
        or (isinstance(node, exp.Distinct) and bool(node.args.get("on")))
        or (isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean))
        or (isinstance(node, exp.Tuple) and isinstance(node.parent, exp.Distinct | exp.Select | exp.Alias | exp.Count))
        or (isinstance(node, exp.Select) and not node.expressions)
        or (isinstance(node, exp.Count) and not node.this)
    )


def check_calls(cursor: Cursor, names: set[int | None]) -> None:
    """Checks functions and types as they were spelled, since sqlglot maps every dialect's to one node."""
    calls = [""]
    while (token := cursor.peek()).kind != "end":
        cursor.at += 1
        if token.bare == "::" or (token.bare == "AS" and calls[-1] in ("CAST", "TRY_CAST")):
            parse_type(cursor)
        elif token.bare == "(":
            calls.append("")
        elif token.bare == ")":
            calls.pop()
        elif token.bare == "->":
            raise errors.syntax(cursor.sql, token.start, token.value)
        elif token.bare == "<=" and cursor.peek().bare == ">":
            raise cursor.unexpected()
        elif token.kind in ("word", "quoted") and cursor.accept("("):
            if token.bare not in FUNCTIONS and token.bare not in BEFORE_PARENTHESIS and token.start not in names:
                raise errors.compilation(2140, "42601", f"Unknown function {token.value}")
            calls.append(token.bare)


def check_pattern(pattern: exp.Expression) -> None:
    """RE2 has lazy quantifiers and (?...) groups, which POSIX expressions lack."""
    if pattern.is_string and re.search(r"[(*+?}]\?", re.sub(r"\\.|\[\^?\]?[^]]*\]", "x", pattern.name)):
        raise errors.SqlError(
            100048, "2201B", f"Invalid regular expression: '{pattern.name}', no argument for repetition operator: ?"
        )
