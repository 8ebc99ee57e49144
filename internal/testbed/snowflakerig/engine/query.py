"""Runs SELECT, INSERT, UPDATE and DELETE."""

from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

import dialect
import errors
from catalog import DATABASE, Table
from context import Context
from datatypes import NUMBER, Type
from describe import get_ddl
from lexer import encode, parse_path
from results import DML, SELECT, Result
from rewrite import cast, close_offset, rewrite, type_of

AMBIGUOUS = ("TIMESTAMPTZ", "JSON")


@dataclass
class Plan:
    tree: exp.Expression  # Still Snowflake's, with full names.
    tables: list[Table]
    duck: str


def plan(context: Context, sql: str) -> Plan:
    tree = dialect.parse(sql)
    if not isinstance(tree, exp.Query | exp.Insert | exp.Update | exp.Delete):
        raise errors.unsupported(tree.key.upper())
    if isinstance(tree, exp.Query):
        for column in tree.selects:
            if not isinstance(column, exp.Alias | exp.Column | exp.Star):
                name = exp.to_identifier(column.sql("snowflake", comments=False).upper(), quoted=True)
                alias = column.replace(exp.Alias(alias=name))
                alias.set("this", column)
    tables = resolve_tables(context, tree)
    resolve_context(context, tree)
    duck = tree.copy()
    rewrite(duck, {c.name for table in tables for c in table.columns if c.type.family == "TEXT"})
    for identifier in duck.find_all(exp.Identifier):
        identifier.set("this", encode(identifier.name))
    if any(column.type.family.startswith("TIMESTAMP") for table in tables for column in table.columns):
        for literal in duck.find_all(exp.Literal):
            close_offset(literal)
    try:
        text = duck.sql("duckdb", copy=False, comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.UnsupportedError as error:
        raise errors.unsupported(str(error)) from error
    return Plan(tree, tables, text)


def resolve_tables(context: Context, tree: exp.Expression) -> list[Table]:
    """Checks and completes each table's name. The target of a write comes first."""
    local = {cte.alias for cte in tree.find_all(exp.CTE)}
    target = None if isinstance(tree, exp.Query) else tree.this.find(exp.Table)
    tables = []
    for node in sorted(tree.find_all(exp.Table), key=lambda node: node is not target):
        if not isinstance(node.this, exp.Identifier):
            raise errors.unsupported("table function")
        if node.db or node.name not in local:
            table = context.catalog.table(context.session, [part.name for part in node.parts], "Object")
            context.storage.store(table)
            node.set("catalog", exp.to_identifier(DATABASE, quoted=True))
            node.set("db", exp.to_identifier(table.schema, quoted=True))
            tables.append(table)
    return tables


def resolve_context(context: Context, tree: exp.Expression) -> None:
    """Replaces the functions that read the session or the catalog with their values."""
    session = context.session
    values = {
        "CURRENT_ACCOUNT": session.account,
        "CURRENT_USER": session.user,
        "CURRENT_ROLE": session.role,
        "CURRENT_DATABASE": session.database,
        "CURRENT_SCHEMA": session.schema,
        "CURRENT_WAREHOUSE": session.warehouse if context.catalog.sees_warehouse(session, session.warehouse) else "",
    }
    for node in list(tree.find_all(exp.Func)):
        name = node.name.upper() if isinstance(node, exp.Anonymous) else node.key.upper().replace("CURRENT", "CURRENT_")
        if name in values:
            node.replace(exp.Literal.string(values[name]) if values[name] else cast(exp.Null(), "VARCHAR"))
        elif name == "SYSTEM$LAST_CHANGE_COMMIT_TIME":
            changed = context.catalog.table(session, parse_path(node.expressions[0].name))
            node.replace(exp.Literal.number(changed.committed))
        elif name == "GET_DDL":
            arguments = node.expressions
            if len(arguments) not in (2, 3) or not all(argument.is_string for argument in arguments[:2]):
                raise errors.compilation(1015, "22023", "the arguments of GET_DDL need to be constant")
            if arguments[0].name.upper() not in ("TABLE", "VIEW", "DYNAMIC_TABLE"):
                raise errors.unsupported(f"GET_DDL of {arguments[0].name}")
            table = context.catalog.table(session, parse_path(arguments[1].name))
            node.replace(exp.Literal.string(get_ddl(session, table, arguments[2:] == [exp.true()])))


def refine(columns: list[tuple[str, Type]], query: Plan) -> list[tuple[str, Type]]:
    """Recovers what DuckDB's types can't tell: TZ from LTZ, OBJECT from VARIANT, and lengths."""
    mapping: dict[str, dict[str, dict[str, str]]] = {}
    for table in query.tables:
        mapping.setdefault(table.schema, {})[table.name] = {c.name: str(c.type) for c in table.columns}
    schema = MappingSchema({DATABASE: mapping} if mapping else {}, dialect="snowflake", normalize=False)
    try:
        tree = annotate_types(qualify(query.tree, schema=schema, dialect="snowflake"), schema, dialect="snowflake")
    except sqlglot.errors.SqlglotError:
        return columns
    if not isinstance(tree, exp.Query) or len(tree.selects) != len(columns):
        return columns
    refined = []
    for (name, kind), select in zip(columns, tree.selects, strict=True):
        try:
            inferred = type_of(select.type) if select.type else kind
        except errors.SqlError:
            inferred = kind
        now = select.find(exp.CurrentTimestamp)
        refined.append((name, inferred if inferred.duck() == kind.duck() and not now else kind))
    return refined


def describe(context: Context, query: Plan) -> list[tuple[str, Type]]:
    """Compiles a query without running it."""
    context.storage.run(f"SELECT * FROM ({query.duck}) LIMIT 0")
    return refine(context.storage.columns(), query)


def run(context: Context, sql: str) -> Result:
    query = plan(context, sql)
    if not isinstance(query.tree, exp.Query):
        return write(context, query)
    if query.tables:
        context.use_warehouse()
    rows = context.storage.run(query.duck)
    columns = context.storage.columns()
    if any(kind.duck() in AMBIGUOUS for _, kind in columns):
        columns = refine(columns, query)
    return Result(columns, rows, SELECT)


def write(context: Context, query: Plan) -> Result:
    context.require_admin()
    target = query.tables[0]
    storage = context.storage
    if target.kind not in ("TABLE", "HYBRID TABLE"):
        raise errors.compilation(2008, "42809", f"{query.tree.key.upper()} statement's target must be a table")
    context.use_warehouse()
    # A write to one hybrid table can orphan rows of another.
    hybrids = [t for t in context.catalog.tables() if t.kind == target.kind] if target.kind == "HYBRID TABLE" else []
    for table in hybrids:
        storage.store(table)
    storage.run("BEGIN")
    try:
        rows = storage.run(query.duck)
        for table in hybrids:
            storage.enforce_keys(table)
    except errors.SqlError:
        storage.run("ROLLBACK")
        raise
    storage.run("COMMIT")
    target.committed += 1
    return Result([(f"number of rows {query.tree.key.removesuffix('e')}ed", NUMBER)], rows, DML)
