"""DESCRIBE and GET_DDL."""

import errors
from catalog import ADMIN, DATABASE, Key, Policy, Schema, Session, Table, Tag
from context import Context
from datatypes import TEXT
from lexer import Cursor, spell
from results import Result

HEADINGS = (
    *("name", "type", "kind", "null?", "default", "primary key", "unique key", "check", "expression", "comment"),
    *("policy name", "privacy domain"),
)


def flag(value: bool) -> str:
    return "Y" if value else "N"


def describe(context: Context, cursor: Cursor) -> Result:
    noun = cursor.expect("TABLE", "VIEW", "DYNAMIC TABLE", "EXTERNAL TABLE")
    path = cursor.path()
    cursor.accept("TYPE = COLUMNS")
    cursor.end()
    table = context.catalog.table(context.session, path, noun.split()[-1].title())
    rows = []
    for column in table.columns:
        keys = {key.kind for key in table.keys if column.name in key.columns}
        row = {
            "name": column.name,
            "type": str(column.type),
            "kind": "COLUMN",
            "null?": flag(column.nullable),
            "primary key": flag("PRIMARY KEY" in keys),
            "unique key": flag("UNIQUE" in keys),
            "policy name": column.policy.path if column.policy else None,
        }
        rows.append([row.get(heading) for heading in HEADINGS])
    return Result([(heading, TEXT) for heading in HEADINGS], rows)


def listed(names: list[str]) -> str:
    return "(" + ", ".join(map(spell, names)) + ")"


def key_ddl(key: Key) -> str:
    text = "" if key.name.startswith("SYS_CONSTRAINT_") else f"constraint {spell(key.name)} "
    text += f"{key.kind.lower()} {listed(key.columns)}"
    if key.parent:
        text += f" references {key.parent[0].path}{listed(key.parent[1].columns)}"
    return text + (" rely" if key.rely else "")


def policy_name(session: Session, policy: Policy) -> str:
    """Only a role that may apply policies is told their names."""
    return policy.path if session.role == ADMIN else "#UNKNOWN_POLICY"


def tag_values(session: Session, tags: dict[Tag, str]) -> str:
    known = session.role == ADMIN
    return ", ".join(
        f"{tag.path}='{value}'" if known else "UNKNOWN_TAG='#UNKNOWN_VALUE'" for tag, value in tags.items()
    )


def get_ddl(context: Context, kind: str, path: list[str], qualified: bool) -> str:
    catalog = context.catalog
    session = context.session
    if kind == "SCHEMA":
        return schema_ddl(session, catalog.schema(session, path), qualified)
    if kind == "DATABASE":
        catalog.check_database(session, [*path, "PUBLIC"])
        statements = [f"create or replace database {DATABASE};"]
        if catalog.database.tags:
            statements.append(f"alter database {DATABASE} set tag {tag_values(session, catalog.database.tags)};")
        schemas = [schema for schema in catalog.visible_schemas(session) if schema.name != "INFORMATION_SCHEMA"]
        return "\n\n".join(statements + [schema_ddl(session, schema, qualified) for schema in schemas])
    if kind not in ("TABLE", "VIEW", "DYNAMIC_TABLE"):
        raise errors.unsupported(f"GET_DDL of {kind}")
    table = catalog.table(session, path)
    if not shows_ddl(session, table):
        raise errors.no_such_scope()
    return table_ddl(session, table, qualified)


def shows_ddl(session: Session, table: Table) -> bool:
    """A secure view's DDL is for its owner alone."""
    return table.allows(session) and (not table.secure or session.role == ADMIN)


def schema_ddl(session: Session, schema: Schema, qualified: bool) -> str:
    name = spell(DATABASE, schema.name) if qualified else spell(schema.name)
    statements = [f"create or replace schema {name};"]
    if schema.tags:
        statements.append(f"alter schema {name} set tag {tag_values(session, schema.tags)};")
    tables = [table for _, table in sorted(schema.tables.items()) if shows_ddl(session, table)]
    return "\n".join(statements + [table_ddl(session, table, qualified) for table in tables])


def table_ddl(session: Session, table: Table, qualified: bool) -> str:
    lines = []
    for column in table.columns:
        line = spell(column.name)
        if not table.query:
            line += f" {column.type}{'' if column.nullable else ' NOT NULL'}"
        if column.policy:
            line += f" WITH MASKING POLICY {policy_name(session, column.policy)}"
        if column.tags:
            line += f" WITH TAG ({tag_values(session, column.tags)})"
        lines.append(line)
    lines += map(key_ddl, table.keys)

    kind = ("TRANSIENT " if table.transient else "SECURE " if table.secure else "") + table.kind
    name = spell(DATABASE, table.schema, table.name) if qualified else spell(table.name)
    text = f"create or replace {kind.lower()} {name}(" if table.query else f"create or replace {kind} {name} ("
    text += "\n\t" + ",\n\t".join(lines) + "\n)"
    if table.row_policy:
        policy, columns = table.row_policy
        text += f" WITH ROW ACCESS POLICY {policy_name(session, policy)} ON {listed(columns)}\n"
    if table.aggregation_policy:
        text += f" WITH AGGREGATION POLICY {policy_name(session, table.aggregation_policy)}\n"
    if table.tags:
        text += f" WITH TAG ({tag_values(session, table.tags)})\n"
    if table.options:
        text += f" {table.options}"
    return text + (f" as {table.query};" if table.query else ";")
