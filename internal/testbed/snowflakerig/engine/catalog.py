"""What exists, and what a session's role may see of it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from time import time_ns

import errors
from datatypes import Type
from lexer import duck_name, spell

DATABASE = "TESTDB"
WAREHOUSE = "TESTWH"
ADMIN = "ACCOUNTADMIN"


@dataclass
class Session:
    account: str
    user: str
    role: str
    database: str
    schema: str
    warehouse: str
    parameters: dict[str, str]


@dataclass
class Policy:
    kind: str  # MASKING POLICY, ROW ACCESS POLICY or AGGREGATION POLICY.
    path: str
    arguments: dict[str, Type]
    body: str


@dataclass(eq=False)
class Tag:
    path: str
    policies: list[Policy] = field(default_factory=list)


@dataclass(kw_only=True)
class Securable:
    name: str
    tags: dict[Tag, str] = field(default_factory=dict)
    roles: set[str] = field(default_factory=set)
    created: datetime = field(default_factory=lambda: datetime.now(UTC))

    def allows(self, session: Session) -> bool:
        return session.role == ADMIN or session.role in self.roles or "PUBLIC" in self.roles


@dataclass
class Column:
    name: str
    type: Type
    nullable: bool = True
    policy: Policy | None = None
    tags: dict[Tag, str] = field(default_factory=dict)


@dataclass
class Key:
    kind: str  # PRIMARY KEY, UNIQUE or FOREIGN KEY.
    name: str
    columns: list[str]
    rely: bool = False
    failed_validation: bool = False  # It was added to a hybrid table over rows that break it.
    parent: "tuple[Table, Key] | None" = None


@dataclass(kw_only=True, eq=False)
class Table(Securable):
    schema: str
    kind: str = "TABLE"  # Or VIEW, HYBRID TABLE, DYNAMIC TABLE or EXTERNAL TABLE.
    transient: bool = False
    secure: bool = False
    columns: list[Column] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    options: str = ""
    query: str = ""
    statement: str = ""
    row_policy: tuple[Policy, list[str]] | None = None
    aggregation_policy: Policy | None = None
    committed: int = field(default_factory=time_ns)
    stored: bool = False  # DuckDB learns of a table when it is first used, which makes empty ones cheap.

    @property
    def duck(self) -> str:
        return duck_name(DATABASE, self.schema, self.name)

    @property
    def path(self) -> str:
        return spell(DATABASE, self.schema, self.name)

    def column(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise errors.invalid_identifier(spell(name))


@dataclass(kw_only=True)
class Schema(Securable):
    tables: dict[str, Table] = field(default_factory=dict)


class Catalog:
    def __init__(self) -> None:
        self.database = Securable(name=DATABASE)
        self.warehouse = Securable(name=WAREHOUSE)
        self.roles = {ADMIN, "PUBLIC"}
        self.policies: dict[str, Policy] = {}
        self.tags: dict[str, Tag] = {}
        self.schemas = {
            "INFORMATION_SCHEMA": Schema(name="INFORMATION_SCHEMA", roles={"PUBLIC"}),
            "PUBLIC": Schema(name="PUBLIC"),
        }

    def sees_database(self, session: Session, name: str) -> bool:
        return name == DATABASE and self.database.allows(session)

    def sees_warehouse(self, session: Session, name: str) -> bool:
        return name == WAREHOUSE and self.warehouse.allows(session)

    def sees_schema(self, session: Session, database: str, name: str) -> bool:
        return self.sees_database(session, database) and name in self.schemas and self.schemas[name].allows(session)

    def check_database(self, session: Session, path: list[str]) -> None:
        """Checks the database of a schema's path."""
        name = path[0] if len(path) > 1 else session.database
        if not name:
            raise no_current(90105, "database")
        if len(path) > 2 or not self.sees_database(session, name):
            raise errors.missing("Database", spell(name))

    def schema(self, session: Session, path: list[str]) -> Schema:
        if not path and not session.schema:
            raise no_current(90106, "schema") if session.database else no_current(90105, "database")
        self.check_database(session, path)
        name = path[-1] if path else session.schema
        if not self.sees_schema(session, DATABASE, name):
            raise errors.missing("Schema", spell(DATABASE, name))
        return self.schemas[name]

    def table(self, session: Session, path: list[str], noun: str = "Table") -> Table:
        schema = self.schema(session, path[:-1])
        if schema.name == "INFORMATION_SCHEMA":
            raise errors.unsupported("INFORMATION_SCHEMA")
        table = schema.tables.get(path[-1])
        if not table or not table.allows(session):
            raise errors.missing(noun, spell(DATABASE, schema.name, path[-1]) if path[1:] else spell(*path))
        return table

    def visible_schemas(self, session: Session) -> list[Schema]:
        return [self.schemas[name] for name in sorted(self.schemas) if self.sees_schema(session, DATABASE, name)]

    def tables(self) -> list[Table]:
        return [table for schema in self.schemas.values() for table in schema.tables.values()]


def no_current(code: int, what: str) -> errors.SqlError:
    return errors.SqlError(
        code,
        "22000",
        f"Cannot perform operation. This session does not have a current {what}. "
        f"Call 'USE {what.upper()}', or use a qualified name.",
    )
