"""Runs SELECT, INSERT, UPDATE and DELETE."""

from dataclasses import dataclass, replace

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

import aggregation
import dialect
import errors
import policies
from catalog import ADMIN, DATABASE, Session, Table
from context import Context
from datatypes import NUMBER, Type
from describe import get_ddl
from lexer import decode, duck_name, encode, parse_path, quote
from optimizer import trust_keys
from results import DML, SELECT, Result
from rewrite import cast, close_offset, rewrite, type_of

AMBIGUOUS = ("TIMESTAMPTZ", "JSON")


@dataclass
class Plan:
    tree: exp.Expression  # Still Snowflake's, with full names.
    tables: list[Table]
    duck: str
    leaves: list[tuple[str, str]]  # The operation and the object of each, as EXPLAIN gives them.
    group_size: int  # What an aggregation policy still asks of the query that reads this one.


@dataclass
class Source:
    """A table or view as a query finds it."""

    table: Table  # A view's columns have the types that they would get now.
    duck: str  # A query for the rows, or "" for those that are stored.
    leaves: list[tuple[str, str]]
    group_size: int = 0


def as_owner(context: Context, table: Table) -> Session:
    """The session in which the names in a view or in a policy are looked up."""
    return replace(context.session, role=ADMIN, database=DATABASE, schema=table.schema)


def plan(context: Context, sql: str, owner: Session | None = None, bare: Source | None = None) -> Plan:
    """Translates a statement. With an owner it is part of a view or policy, and bare is the policy's own table."""
    tree = dialect.parse(sql)
    if not isinstance(tree, exp.Query | exp.Insert | exp.Update | exp.Delete):
        raise errors.unsupported(tree.key.upper())
    if isinstance(tree, exp.Query):
        for column in tree.selects:
            if not isinstance(column, exp.Alias | exp.Column | exp.Star):
                name = exp.to_identifier(column.sql("snowflake", comments=False).upper(), quoted=True)
                alias = column.replace(exp.Alias(alias=name))
                alias.set("this", column)
    found = resolve_tables(context, tree, owner or context.session)
    resolve_context(context, tree)
    sources = {}
    for table in found:
        is_written = table is found[0] and not isinstance(tree, exp.Query)
        is_bare = bare and bare.table.path == table.path
        if (key := (table.schema, table.name)) not in sources:
            sources[key] = bare if bare and is_bare else stored(table) if is_written else guarded(context, table)
    tables = [source.table for source in sources.values()]

    duck = tree.copy()
    if isinstance(tree, exp.Query):
        trust_keys(duck, {key: source.table for key, source in sources.items() if not source.duck})
    rewrite(duck, {c.name for table in tables for c in table.columns if c.type.family == "TEXT"})
    for identifier in duck.find_all(exp.Identifier):
        identifier.set("this", encode(identifier.name))
    if any(column.type.family.startswith("TIMESTAMP") for table in tables for column in table.columns):
        for literal in duck.find_all(exp.Literal):
            close_offset(literal)
    group_size = substitute(duck, sources)
    if group_size and not owner:
        raise aggregation.violation("aggregation required")
    try:
        text = duck.sql("duckdb", copy=False, comments=False, unsupported_level=sqlglot.ErrorLevel.RAISE)
    except sqlglot.UnsupportedError as error:
        raise errors.unsupported(str(error)) from error
    return Plan(tree, tables, text, [leaf for source in sources.values() for leaf in source.leaves], group_size)


def stored(table: Table) -> Source:
    return Source(table, "", [("TableScan", table.path)])


def expanded(context: Context, view: Table) -> Source:
    """Compiles a view's query anew. The catalog keeps the columns that the view had when it was made."""
    try:
        query = plan(context, view.query, as_owner(context, view))
        types = [kind for _, kind in describe(context, query)]
    except errors.SqlError as error:
        detail = f"Failure during expansion of view '{view.name}': {error.message}"
        raise errors.compilation(2037, "42601", detail) from error
    if len(types) != len(view.columns):
        counts = f"declared {len(view.columns)} column(s), but view query produces {len(types)} column(s)"
        raise errors.compilation(2057, "42601", f"View definition for '{view.path}' {counts}.")

    columns = [replace(column, type=kind) for column, kind in zip(view.columns, types, strict=True)]
    rows = f"SELECT * FROM ({query.duck}) AS v ({', '.join(duck_name(column.name) for column in columns)})"
    leaves = [("SecureView", view.path)] if view.secure else query.leaves
    return Source(replace(view, columns=columns), rows, leaves, query.group_size)


def guarded(context: Context, table: Table) -> Source:
    """Applies a table's policies. Their bodies see the session's own role."""
    source = expanded(context, table) if table.kind == "VIEW" else stored(table)
    table = source.table
    if table.aggregation_policy:
        size = context.storage.run(plan(context, aggregation.size_query(table.aggregation_policy)).duck)[0][0]
        source.group_size = max(source.group_size, int(str(size)))

    conditions = policies.row_conditions(context, table)
    masks = {quote(column.name): policies.masked_value(context, table, column) for column in table.columns}
    if not conditions and not any(masks.values()):
        return source
    values = ", ".join(f"{mask or name} AS {name}" for name, mask in masks.items())
    sql = f"SELECT {values} FROM {table.path} WHERE {' AND '.join(conditions) or 'TRUE'}"
    rows = plan(context, sql, as_owner(context, table), source).duck
    leaves = [("DynamicSecureView", f'"{table.name} (+ RowAccessPolicy)"')] if conditions else source.leaves
    return Source(table, rows, leaves, source.group_size)


def substitute(duck: exp.Expression, sources: dict[tuple[str, str], Source]) -> int:
    """Puts each source's query in the place of its name. Returns the group size that no part of the query has met."""
    group_size = 0
    for node in list(duck.find_all(exp.Table)):
        source = sources.get((decode(node.db), decode(node.name)))
        if source and source.group_size and not aggregation.constrain(node, source.group_size):
            group_size = max(group_size, source.group_size)
        if source and source.duck:
            node.set("alias", node.args.get("alias") or exp.TableAlias(this=node.this))
            node.set("this", exp.Var(this=f"({source.duck})"))
            node.set("db", None)
            node.set("catalog", None)
    return group_size


def resolve_tables(context: Context, tree: exp.Expression, session: Session) -> list[Table]:
    """Checks and completes each table's name. The target of a write comes first."""
    local = {cte.alias for cte in tree.find_all(exp.CTE)}
    target = None if isinstance(tree, exp.Query) else tree.this.find(exp.Table)
    tables = []
    for node in sorted(tree.find_all(exp.Table), key=lambda node: node is not target):
        if not isinstance(node.this, exp.Identifier):
            raise errors.unsupported("table function")
        if node.db or node.name not in local:
            table = context.catalog.table(session, [part.name for part in node.parts], "Object")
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
            kind = arguments[0].name.upper()
            ddl = get_ddl(context, kind, parse_path(arguments[1].name), arguments[2:] == [exp.true()])
            node.replace(exp.Literal.string(ddl))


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
    return refine(context.storage.compile(query.duck), query)


def describe_only(context: Context, sql: str) -> Result:
    """Answers a request with describeOnly: the columns, and no rows."""
    query = plan(context, sql)
    if not isinstance(query.tree, exp.Query):
        raise errors.unsupported("describing a write")
    return Result(describe(context, query), [], SELECT)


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
