"""DESCRIBE and GET_DDL."""

from catalog import ADMIN, DATABASE, Key, Session, Table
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
            "policy name": column.policy,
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


def get_ddl(session: Session, table: Table, qualified: bool) -> str:
    def policy(name: str) -> str:
        # Only a role that may apply policies is told their names.
        return name if session.role == ADMIN else "#UNKNOWN_POLICY"

    lines = []
    for column in table.columns:
        line = spell(column.name)
        if not table.query:
            line += f" {column.type}{'' if column.nullable else ' NOT NULL'}"
        lines.append(line + (f" WITH MASKING POLICY {policy(column.policy)}" if column.policy else ""))
    lines += map(key_ddl, table.keys)

    kind = ("TRANSIENT " if table.transient else "") + table.kind
    name = spell(DATABASE, table.schema, table.name) if qualified else spell(table.name)
    text = f"create or replace {kind.lower()} {name}(" if table.query else f"create or replace {kind} {name} ("
    text += "\n\t" + ",\n\t".join(lines) + "\n)"
    if table.row_policy:
        text += f" WITH ROW ACCESS POLICY {policy(table.row_policy[0])} ON {listed(table.row_policy[1])}\n"
    if table.options:
        text += f" {table.options}"
    return text + (f" as {table.query};" if table.query else ";")
