"""The DuckDB database that holds the rows, and its errors in Snowflake's terms."""

import re

import duckdb

import errors
from catalog import DATABASE, Key, Table
from datatypes import MAX_TEXT, Type, from_duck
from lexer import decode, duck_name, spell

SETUP = f"""
ATTACH ':memory:' AS {DATABASE};
CREATE MACRO nonzero(x) AS CASE WHEN x = 0 THEN error('Division by zero') ELSE x END;
SET enable_external_access = false;
"""
CONVERSIONS = (
    ("DECIMAL|INT|DOUBLE", 100038, "22018", "Numeric value"),
    ("BOOL", 100037, "22018", "Boolean value"),
    ("timestamp", 100035, "22007", "Timestamp"),
    ("date", 100040, "22007", "Date"),
    ("time", 100108, "22007", "Time"),
)


class Storage:
    def __init__(self) -> None:
        self.connection = duckdb.connect(
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, "threads": 1}
        )
        self.connection.execute(SETUP)
        self.zone = ""

    def run(self, sql: str) -> list[tuple[object, ...]]:
        try:
            return self.connection.execute(sql).fetchall()
        except duckdb.Error as error:
            raise translate_error(str(error).split("\n")[0]) from error

    def columns(self) -> list[tuple[str, Type]]:
        """The columns of the last result."""
        return [(decode(column[0]), from_duck(str(column[1]))) for column in self.connection.description]

    def compile(self, query: str) -> list[tuple[str, Type]]:
        """The columns that a query would give, several of which may have the same name."""
        try:
            relation = self.connection.sql(query)
        except duckdb.Error as error:
            raise translate_error(str(error).split("\n")[0]) from error
        return [(decode(column[0]), from_duck(str(column[1]))) for column in relation.description]

    def set_zone(self, zone: str) -> None:
        if zone != self.zone:
            self.run("SET TimeZone = '" + zone.replace("'", "''") + "'")
            self.zone = zone

    def store(self, table: Table, query: str = "") -> None:
        """Creates the table, or the view of a DuckDB query, unless that has been done."""
        if table.stored:
            return
        self.run(f"CREATE SCHEMA IF NOT EXISTS {duck_name(DATABASE, table.schema)}")
        columns = []
        for column in table.columns:
            name = duck_name(column.name)
            if not query:
                short = column.type.family == "TEXT" and column.type.length < MAX_TEXT
                check = f" CHECK (length({name}) <= {column.type.length})" if short else ""
                name += f" {column.type.duck()}{'' if column.nullable else ' NOT NULL'}{check}"
            columns.append(name)
        if query:
            self.run(f"CREATE VIEW {table.duck} ({', '.join(columns)}) AS {query}")
        else:
            self.run(f"CREATE TABLE {table.duck} ({', '.join(columns)})")
        table.stored = True

    def drop(self, table: Table) -> None:
        if table.stored:
            self.run(f"DROP {'VIEW' if table.query else 'TABLE'} {table.duck}")

    def count(self, table: Table) -> object:
        return self.run(f"SELECT count(*) FROM {table.duck}")[0][0] if table.stored and not table.query else 0

    def breaks(self, table: Table, key: Key) -> bool:
        self.store(table)
        names = [duck_name(name) for name in key.columns]
        columns = ", ".join(names)
        rows = f"SELECT {columns} FROM {table.duck} WHERE {' AND '.join(f'{n} IS NOT NULL' for n in names)}"
        if not key.parent:
            return bool(self.run(f"{rows} GROUP BY {columns} HAVING count(*) > 1"))
        parent, target = key.parent
        self.store(parent)
        return bool(self.run(f"{rows} EXCEPT SELECT {', '.join(map(duck_name, target.columns))} FROM {parent.duck}"))

    def enforce_keys(self, table: Table) -> None:
        for key in table.keys:
            if key.failed_validation or not self.breaks(table, key):
                continue
            if key.parent:
                raise errors.SqlError(200009, "22000", f'Foreign key constraint "{key.name}" was violated.')
            if key.kind == "PRIMARY KEY":
                raise errors.SqlError(200001, "22000", "A primary key already exists.")
            raise errors.SqlError(200001, "22000", f'Duplicate key value violates unique constraint "{key.name}"')


def translate_error(text: str) -> errors.SqlError:
    named = re.search(r'(?:Referenced column|Referenced table|column named|column with name) "(.*?)"', text)
    if match := named or re.search(r"Referenced update column (.*) not found", text):
        return errors.invalid_identifier(spell(decode(match[1])))
    if "NOT NULL constraint" in text:
        return errors.SqlError(100072, "22000", "NULL result in a non-nullable column")
    if "CHECK constraint" in text:
        return errors.SqlError(100078, "22000", "String is too long and would be truncated")
    if "Division by zero" in text:
        return errors.SqlError(100051, "22012", "Division by zero")
    if text.startswith("Conversion Error") and (match := re.search(r"""(["'])(.*?)\1""", text)):
        for pattern, code, state, noun in CONVERSIONS:
            if re.search(pattern, text.replace(match[0], "").split(" when casting")[0]):
                return errors.SqlError(code, state, f"{noun} '{match[2]}' is not recognized")
    if match := re.search(r"Table with name (.*) does not exist", text):
        return errors.compilation(2037, "42601", f"Failure during expansion of view: '{decode(match[1])}' is gone.")
    if "Catalog Error" in text:
        return errors.unsupported(text)
    if "GROUP BY clause" in text:
        return errors.compilation(979, "42601", f"not a valid group by expression: {decode(text)}")
    if text.startswith("Binder Error"):
        return errors.compilation(1044, "42P13", decode(text))
    if text.startswith("Parser Error"):
        return errors.compilation(1003, "42000", decode(text))
    return errors.SqlError(100071, "22000", text)
