"""The SHOW commands."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import errors
from catalog import ADMIN, DATABASE, Schema, Table
from context import Context
from datatypes import NUMBER, TEXT, TIMESTAMP_LTZ
from describe import flag
from lexer import Cursor
from results import Result

CAP = 10_000
Row = dict[str, object]

TERSE = "created_on name kind database_name schema_name"
KEYS = "created_on database_name schema_name table_name column_name key_sequence constraint_name rely comment"
HEADINGS = {
    "SCHEMAS": """created_on name is_default is_current database_name owner comment options retention_time
        owner_role_type""",
    "TABLES": """created_on name database_name schema_name kind comment cluster_by rows bytes owner retention_time
        automatic_clustering change_tracking search_optimization search_optimization_progress
        search_optimization_bytes is_external enable_schema_evolution owner_role_type is_event is_hybrid is_iceberg
        is_dynamic is_immutable is_interactive""",
    "VIEWS": """created_on name reserved database_name schema_name owner comment text is_secure is_materialized
        owner_role_type change_tracking""",
    "OBJECTS": """created_on name database_name schema_name kind comment cluster_by rows bytes owner retention_time
        owner_role_type is_hybrid is_dynamic is_iceberg""",
    "COLUMNS": """table_name schema_name column_name data_type null? default kind expression comment database_name
        autoincrement schema_evolution_record""",
    "PRIMARY KEYS": KEYS,
    "UNIQUE KEYS": KEYS,
    "IMPORTED KEYS": """created_on pk_database_name pk_schema_name pk_table_name pk_column_name fk_database_name
        fk_schema_name fk_table_name fk_column_name key_sequence update_rule delete_rule fk_name pk_name
        deferrability rely comment""",
}
TYPES = {"created_on": TIMESTAMP_LTZ, "rows": NUMBER, "bytes": NUMBER, "key_sequence": NUMBER}
KEY_KINDS = {"PRIMARY KEYS": "PRIMARY KEY", "UNIQUE KEYS": "UNIQUE", "IMPORTED KEYS": "FOREIGN KEY"}

# The columns whose values never vary here. Those not listed are NULL.
CONSTANTS: Row = {
    **dict.fromkeys(("database_name", "pk_database_name", "fk_database_name"), DATABASE),
    **dict.fromkeys(("comment", "cluster_by", "options", "reserved", "default", "expression", "autoincrement"), ""),
    **dict.fromkeys(("automatic_clustering", "change_tracking", "search_optimization"), "OFF"),
    **dict.fromkeys(("is_default", "is_event", "is_iceberg", "is_immutable", "is_interactive"), "N"),
    "is_materialized": "false",
    **dict.fromkeys(("update_rule", "delete_rule"), "NO ACTION"),
    "enable_schema_evolution": "N",
    "deferrability": "NOT DEFERRABLE",
    "owner": ADMIN,
    "owner_role_type": "ROLE",
    "retention_time": "1",
}


def show(context: Context, cursor: Cursor) -> Result:
    terse = bool(cursor.accept("TERSE"))
    what = cursor.accept(*HEADINGS)
    if not what:
        raise errors.unsupported(f"SHOW {cursor.peek().value}")
    if terse and what == "COLUMNS":
        raise cursor.unexpected()
    like = like_pattern(cursor.take("string") if what not in KEY_KINDS and cursor.accept("LIKE") else "%")
    schemas, tables = scope(context, cursor, what)
    headings = HEADINGS[what]
    rows: Iterable[Row]
    if what in KEY_KINDS:
        rows = islice(key_rows(tables, KEY_KINDS[what]), CAP)
    elif what == "COLUMNS":
        # The cap comes before the filter.
        rows = (row for row in islice(column_rows(tables), CAP) if like.fullmatch(str(row["column_name"])))
    else:
        rows = schema_rows(context, schemas) if what == "SCHEMAS" else table_rows(context, tables, what, terse)
        rows = page(cursor, [row for row in rows if like.fullmatch(str(row["name"]))], what)
        headings = TERSE if terse else headings
    cursor.end()
    names = headings.split()
    return Result(
        [(name, TYPES.get(name, TEXT)) for name in names],
        [[row.get(name, CONSTANTS.get(name)) for name in names] for row in rows],
    )


def like_pattern(pattern: str) -> re.Pattern[str]:
    parts = ({"%": ".*", "_": "."}.get(part, re.escape(part[-1])) for part in re.findall(r"(?s)\\.|.", pattern))
    return re.compile("".join(parts), re.IGNORECASE | re.DOTALL)


def scope(context: Context, cursor: Cursor, what: str) -> tuple[list[Schema], list[Table]]:
    catalog = context.catalog
    session = context.session
    schemas = catalog.visible_schemas(session)
    if cursor.accept("IN") and not cursor.accept("ACCOUNT"):
        if what == "SCHEMAS":
            levels = ["DATABASE"]
        elif what == "COLUMNS" or what in KEY_KINDS:
            levels = ["TABLE", "SCHEMA", "DATABASE"] + (["VIEW"] if what == "COLUMNS" else [])
        else:
            levels = ["SCHEMA", "DATABASE"]
        level = cursor.accept(*levels) or levels[0]
        path = cursor.path() if cursor.at_name() and cursor.peek().bare not in ("STARTS", "LIMIT") else []
        if level == "DATABASE":
            if path and (path[1:] or not catalog.sees_database(session, path[0])):
                raise errors.no_such_scope()
        elif path and level != "SCHEMA":
            return [], [catalog.table(session, path, level.title())]
        elif path or session.schema:
            try:
                schemas = [catalog.schema(session, path)]
            except errors.SqlError as error:
                raise errors.no_such_scope() from error
    return schemas, [s.tables[name] for s in schemas for name in sorted(s.tables) if s.tables[name].allows(session)]


def page(cursor: Cursor, rows: list[Row], what: str) -> list[Row]:
    prefix = cursor.take("string") if cursor.accept("STARTS WITH") else ""
    rows = [row for row in rows if str(row["name"]).startswith(prefix)]
    if not cursor.accept("LIMIT"):
        if len(rows) > CAP and what != "OBJECTS":
            raise errors.SqlError(
                90153,
                "22000",
                f"The result set size exceeded the max number of rows({CAP}) supported for SHOW statements. "
                "Use LIMIT option to limit result set to a smaller number.",
            )
        return rows[:CAP]
    limit = cursor.integer()
    if limit > CAP:
        raise errors.compilation(1008, "22023", f"page size {limit} must be at most {CAP}")
    if cursor.accept("FROM"):
        after = cursor.take("string")
        rows = [row for row in rows if str(row["name"]) > after and after.startswith(prefix)]
    return rows[:limit]


def schema_rows(context: Context, schemas: list[Schema]) -> Iterator[Row]:
    for schema in schemas:
        current = flag(schema.name == context.session.schema)
        yield {"created_on": schema.created, "name": schema.name, "is_current": current}


def table_rows(context: Context, tables: list[Table], what: str, terse: bool) -> Iterator[Row]:
    for table in tables:
        view = table.kind == "VIEW"
        external = table.kind == "EXTERNAL TABLE"
        if what != "OBJECTS" and view != (what == "VIEWS"):
            continue
        transient = table.transient and what == "TABLES" and not terse
        yield {
            "created_on": table.created,
            "name": table.name,
            "schema_name": table.schema,
            "kind": "VIEW" if view else "TRANSIENT" if transient else "TABLE",
            "rows": None if external or terse else context.storage.count(table),
            "bytes": None if external else 0,
            "text": "" if table.secure and context.session.role != ADMIN else table.statement,
            "is_secure": str(table.secure).lower(),
            "is_external": flag(external),
            "is_hybrid": flag(table.kind == "HYBRID TABLE"),
            "is_dynamic": flag(table.kind == "DYNAMIC TABLE"),
        }


def column_rows(tables: list[Table]) -> Iterator[Row]:
    for table in tables:
        for column in table.columns:
            yield {
                "table_name": table.name,
                "schema_name": table.schema,
                "column_name": column.name,
                "data_type": column.type.as_json(column.nullable),
                "null?": "true" if column.nullable else "NOT_NULL",
                "kind": "COLUMN",
            }


def key_rows(tables: list[Table], kind: str) -> Iterator[Row]:
    for table in tables:
        for key in (key for key in table.keys if key.kind == kind):
            # No order is documented, so a reader has to go by key_sequence.
            for index, column in sorted(enumerate(key.columns), key=lambda pair: pair[1]):
                row: Row = {
                    "created_on": table.created,
                    "key_sequence": index + 1,
                    "rely": str(key.rely).lower(),
                    "comment": None,
                }
                own = {"schema_name": table.schema, "table_name": table.name, "column_name": column}
                if not key.parent:
                    yield row | own | {"constraint_name": key.name}
                    continue
                parent, target = key.parent
                row |= {f"fk_{name}": value for name, value in own.items()}
                row |= {"fk_name": key.name, "pk_name": target.name, "pk_column_name": target.columns[index]}
                yield row | {"pk_schema_name": parent.schema, "pk_table_name": parent.name}
