"""CREATE, ALTER and DROP."""

import uuid

import errors
import policies
import query
from catalog import DATABASE, Column, Key, Schema, Table, Tag
from context import Context
from datatypes import Type, parse_type
from lexer import Cursor, duck_name, spell

TABLE_KINDS = ("TABLE", "VIEW", "HYBRID TABLE", "DYNAMIC TABLE", "EXTERNAL TABLE")
KEY_STARTS = ("CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "REFERENCES")
KEY_PROPERTIES = ("RELY", "NORELY", "NOT ENFORCED", "NOT DEFERRABLE", "ENABLE", "DISABLE", "NOVALIDATE")


def create(context: Context, cursor: Cursor) -> None:
    replace = bool(cursor.accept("OR REPLACE"))
    transient = bool(cursor.accept("TRANSIENT"))
    secure = bool(cursor.accept("SECURE"))
    kind = cursor.expect("SCHEMA", "ROLE", "TAG", "STAGE", *policies.KINDS, *TABLE_KINDS)
    keep = bool(not replace and cursor.accept("IF NOT EXISTS"))
    path = cursor.path()
    catalog = context.catalog
    name = path[-1]

    def wanted(present: bool) -> bool:
        if present and not replace and not keep:
            raise errors.exists(spell(*path))
        return replace or not present

    if kind == "ROLE":
        cursor.end()
        if wanted(name in catalog.roles):
            catalog.roles.add(name)
    elif kind == "SCHEMA":
        cursor.end()
        catalog.check_database(context.session, path)
        if wanted(name in catalog.schemas):
            drop_schema(context, name)
            catalog.schemas[name] = Schema(name=name)
            context.session.schema = name
    elif kind == "TAG":
        cursor.end()
        name = policies.full_name(context, path)
        if wanted(name in catalog.tags):
            catalog.tags[name] = Tag(name)
    elif kind in policies.KINDS:
        name = policies.full_name(context, path)
        if wanted(name in catalog.policies):
            catalog.policies[name] = policies.define(cursor, kind, name)
    elif kind in TABLE_KINDS:
        schema = catalog.schema(context.session, path[:-1])
        old = schema.tables.get(name)
        if old and (old.kind == "VIEW") != (kind == "VIEW"):
            raise errors.compilation(1998, "42710", f"Object '{spell(name)}' already exists as {old.kind}")
        if wanted(old is not None):
            table = Table(name=name, schema=schema.name, kind=kind, transient=transient, statement=cursor.sql)
            table.secure = secure
            create_table(context, cursor, table, old)
    # Stages have no effect here, so they aren't kept.


def create_table(context: Context, cursor: Cursor, table: Table, old: Table | None) -> None:
    derived = table.kind in ("VIEW", "DYNAMIC TABLE")
    names = cursor.names() if derived and cursor.peek().bare == "(" else []
    if table.kind == "EXTERNAL TABLE":
        table.columns.append(Column("VALUE", Type("VARIANT")))
    if not derived and cursor.accept("("):
        read_elements(context, cursor, table)
    read_options(cursor, table)
    source = None
    if derived or not table.columns or cursor.peek().bare == "AS":
        cursor.expect("AS")
        text = cursor.rest()
        source = query.plan(context, text, query.as_owner(context, table) if table.kind == "VIEW" else None)
        columns = query.describe(context, source)
        if len(names or table.columns or columns) != len(columns):
            raise errors.compilation(2026, "42601", "Invalid column definition list")
        if not table.columns:
            table.columns = [Column(names[i] if names else name, kind) for i, (name, kind) in enumerate(columns)]
        table.query = text if derived else ""
        if not derived:
            context.use_warehouse()
    cursor.end()
    if len({column.name for column in table.columns}) < len(table.columns):
        raise errors.compilation(2025, "42S21", "duplicate column name")
    if table.kind == "HYBRID TABLE" and not any(key.kind == "PRIMARY KEY" for key in table.keys):
        raise errors.SqlError(391406, "42601", "A primary key is required for a hybrid table.")

    if source and not derived:
        # The query may read the table that it replaces.
        context.storage.run(f"CREATE OR REPLACE TEMP TABLE staged AS {source.duck}")
    if old:
        drop_table(context, old)
    if source:
        context.storage.store(table, source.duck if derived else "")
        if not derived:
            context.storage.run(f"INSERT INTO {table.duck} SELECT * FROM staged")
    context.catalog.schemas[table.schema].tables[table.name] = table


def read_elements(context: Context, cursor: Cursor, table: Table) -> None:
    while True:
        if cursor.peek().bare in KEY_STARTS:
            read_key(context, cursor, table, None)
        else:
            read_column(context, cursor, table)
        if cursor.expect(",", ")") == ")":
            break
    for key in table.keys:
        for name in key.columns:
            # DESCRIBE TABLE's documentation shows a primary key's column as not nullable.
            table.column(name).nullable &= key.kind != "PRIMARY KEY"


def read_column(context: Context, cursor: Cursor, table: Table) -> None:
    column = Column(cursor.name(), parse_type(cursor))
    table.columns.append(column)
    while True:
        if null := cursor.accept("NOT NULL", "NULL"):
            column.nullable = null == "NULL"
        elif cursor.peek().bare in KEY_STARTS:
            read_key(context, cursor, table, column.name)
        elif cursor.accept("WITH MASKING POLICY", "MASKING POLICY"):
            column.policy = policies.read_policy(context, cursor, "MASKING POLICY")
        elif table.kind == "EXTERNAL TABLE" and cursor.accept("AS"):
            cursor.group()
        else:
            return


def read_key(context: Context, cursor: Cursor, table: Table, inline: str | None) -> None:
    name = cursor.name() if cursor.accept("CONSTRAINT") else f"SYS_CONSTRAINT_{uuid.uuid4()}"
    if inline and cursor.peek().bare == "REFERENCES":
        kind = "FOREIGN KEY"
    else:
        kind = cursor.expect("PRIMARY KEY", "UNIQUE", "FOREIGN KEY")
    key = Key(kind, name, [inline] if inline else cursor.names())
    if kind == "PRIMARY KEY" and any(other.kind == kind for other in table.keys):
        raise errors.compilation(2022, "42601", f"primary key already exists for table '{spell(table.name)}'")
    if kind == "FOREIGN KEY":
        cursor.expect("REFERENCES")
        key.parent = read_parent(context, cursor, table, len(key.columns))
    while word := cursor.accept(*KEY_PROPERTIES):
        if word == "NOT ENFORCED" and table.kind == "HYBRID TABLE":
            raise errors.compilation(1420, "22023", "invalid constraint property NOT ENFORCED on a hybrid table")
        key.rely = word == "RELY" or (key.rely and word != "NORELY")
    table.keys.append(key)


def read_parent(context: Context, cursor: Cursor, table: Table, width: int) -> tuple[Table, Key]:
    path = cursor.path()
    path = path if path[1:] else [table.schema, *path]
    parent = table if path[-2:] == [table.schema, table.name] else context.catalog.table(context.session, path)
    columns = cursor.names() if cursor.peek().bare == "(" else []
    for key in parent.keys:
        named = key.columns == columns if columns else key.kind == "PRIMARY KEY"
        if named and not key.parent and len(key.columns) == width:
            return parent, key
    raise errors.compilation(2022, "42830", f"Table '{parent.path}' has no primary or unique key on those columns.")


def read_options(cursor: Cursor, table: Table) -> None:
    start = cursor.peek().start
    seen = set()
    while cursor.peek().kind == "word" and cursor.peek().bare != "AS":
        cursor.accept("WITH")
        seen.add(cursor.take("word"))
        cursor.expect("=")
        if cursor.peek().bare == "(":
            cursor.group()
        elif cursor.accept("@"):
            while cursor.peek().kind != "end" and cursor.peek().start == cursor.peek(-1).end:
                cursor.at += 1  # A stage's path runs to the next space.
        else:
            cursor.take("word", "quoted", "string", "number")
    if table.kind == "DYNAMIC TABLE" and not seen >= {"TARGET_LAG", "WAREHOUSE"}:
        raise errors.compilation(2029, "42601", "Missing option(s): TARGET_LAG and WAREHOUSE are required")
    table.options = cursor.sql[start : cursor.peek().start].strip()


def alter(context: Context, cursor: Cursor) -> None:
    catalog = context.catalog
    kind = cursor.expect("TABLE", "VIEW", "DYNAMIC TABLE", "TAG", "SCHEMA", "DATABASE")
    if kind == "TAG":
        policies.alter_tag(context, cursor)
    elif kind == "SCHEMA":
        policies.alter_tags_of(context, cursor, catalog.schema(context.session, cursor.path()))
    elif kind == "DATABASE":
        catalog.check_database(context.session, [cursor.name(), "PUBLIC"])
        policies.alter_tags_of(context, cursor, catalog.database)
    else:
        alter_table(context, cursor, catalog.table(context.session, cursor.path()))
    cursor.end()


def alter_table(context: Context, cursor: Cursor, table: Table) -> None:
    if policies.alter_table(context, cursor, table):
        return
    has_rows = table.kind in ("TABLE", "HYBRID TABLE")
    if has_rows and cursor.peek(1).bare in KEY_STARTS and cursor.accept("ADD"):
        read_key(context, cursor, table, None)
        # The statement succeeds whatever the rows are.
        table.keys[-1].failed_validation = table.kind == "HYBRID TABLE" and context.storage.breaks(
            table, table.keys[-1]
        )
    elif has_rows and cursor.accept("DROP COLUMN"):
        column = table.column(cursor.name())
        context.storage.store(table)
        context.storage.run(f"ALTER TABLE {table.duck} DROP COLUMN {duck_name(column.name)}")
        table.columns.remove(column)
        table.keys = [key for key in table.keys if column.name not in key.columns]
    else:
        raise errors.unsupported(f"ALTER ... {cursor.rest()}")


def drop(context: Context, cursor: Cursor) -> None:
    kind = cursor.expect("SCHEMA", "TABLE", "VIEW", "DYNAMIC TABLE", "EXTERNAL TABLE", "TAG", *policies.KINDS)
    optional = cursor.accept("IF EXISTS")
    if kind in ("TAG", *policies.KINDS):
        policies.drop(context, cursor, kind)
        return
    path = cursor.path()
    cursor.accept("CASCADE")
    cursor.end()
    catalog = context.catalog
    session = context.session
    if kind == "SCHEMA":
        catalog.check_database(session, path)
        if not optional or path[-1] in catalog.schemas:
            drop_schema(context, catalog.schema(session, path).name)
    elif not optional or path[-1] in catalog.schema(session, path[:-1]).tables:
        table = catalog.table(session, path)
        if (table.kind == "VIEW") != (kind == "VIEW"):
            raise errors.compilation(2203, "42809", f"Object found is of type '{table.kind}', not type '{kind}'.")
        drop_table(context, table)


def drop_schema(context: Context, name: str) -> None:
    context.storage.run(f"DROP SCHEMA IF EXISTS {duck_name(DATABASE, name)} CASCADE")
    if context.catalog.schemas.pop(name, None):
        forget_references(context)


def drop_table(context: Context, table: Table) -> None:
    context.storage.drop(table)
    del context.catalog.schemas[table.schema].tables[table.name]
    forget_references(context)


def forget_references(context: Context) -> None:
    """A foreign key goes when its parent does."""
    tables = context.catalog.tables()
    alive = {id(table) for table in tables}
    for table in tables:
        table.keys = [key for key in table.keys if not key.parent or id(key.parent[0]) in alive]
