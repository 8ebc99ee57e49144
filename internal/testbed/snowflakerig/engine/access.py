"""Grants, and the session's current objects and parameters."""

import errors
from catalog import DATABASE, Securable
from context import Context
from lexer import Cursor, parse_path, spell

KINDS = ("TABLE", "VIEW", "DYNAMIC TABLE", "EXTERNAL TABLE")


def grant(context: Context, cursor: Cursor, revoke: bool) -> None:
    securables = read_securables(context, cursor)
    cursor.expect("FROM" if revoke else "TO")
    cursor.accept("ROLE")
    role = cursor.name()
    cursor.end()
    if role not in context.catalog.roles:
        raise errors.missing("Role", spell(role))
    for securable in securables:
        (securable.roles.discard if revoke else securable.roles.add)(role)


def read_securables(context: Context, cursor: Cursor) -> list[Securable]:
    catalog = context.catalog
    session = context.session
    if cursor.expect("USAGE ON", "SELECT ON") == "SELECT ON":
        for kind in KINDS:
            if cursor.accept(f"ALL {kind}S IN SCHEMA"):
                tables = catalog.schema(session, cursor.path()).tables.values()
                return [table for table in tables if table.kind.removeprefix("HYBRID ") == kind]
        cursor.expect(*KINDS)
        return [catalog.table(session, cursor.path())]
    kind = cursor.expect("DATABASE", "SCHEMA", "WAREHOUSE")
    if kind == "SCHEMA":
        return [catalog.schema(session, cursor.path())]
    securable = catalog.database if kind == "DATABASE" else catalog.warehouse
    name = cursor.name()
    if name != securable.name:
        raise errors.missing(kind.title(), spell(name))
    return [securable]


def select(context: Context, kind: str, path: list[str]) -> bool:
    """Makes an object current, if the role can see it."""
    catalog = context.catalog
    session = context.session
    if kind == "WAREHOUSE" and catalog.sees_warehouse(session, ".".join(path)):
        session.warehouse = path[0]
    elif kind == "DATABASE" and catalog.sees_database(session, ".".join(path)):
        session.database = DATABASE
        session.schema = "PUBLIC" if catalog.sees_schema(session, DATABASE, "PUBLIC") else ""
    elif kind == "SCHEMA" and catalog.sees_schema(session, ".".join(path[:-1]) or session.database, path[-1]):
        session.database = DATABASE
        session.schema = path[-1]
    else:
        return False
    return True


def use(context: Context, cursor: Cursor) -> None:
    kind = cursor.expect("DATABASE", "SCHEMA", "WAREHOUSE")
    path = cursor.path()
    cursor.end()
    if not select(context, kind, path):
        raise errors.no_such_scope()


def alter_session(context: Context, cursor: Cursor) -> None:
    while True:
        name = cursor.take("word")
        cursor.expect("=")
        context.session.parameters[name] = cursor.take("string", "number", "word")
        if not cursor.accept(",") and cursor.peek().kind == "end":
            return


def login_name(text: str) -> list[str]:
    try:
        return parse_path(text)
    except errors.SqlError:
        return [text]


def log_in(context: Context, role: str) -> None:
    """Resolves the names that the client asked for. The session arrives with the user's one role."""
    session = context.session
    granted = login_name(session.role)[0]
    session.role = login_name(role)[0] if role else granted if granted in context.catalog.roles else "PUBLIC"
    named = f"Role '{session.role}' specified in the connect string"
    if session.role not in context.catalog.roles:
        raise errors.SqlError(390189, "08004", f"{named} does not exist or not authorized.")
    if session.role not in (granted, "PUBLIC"):
        raise errors.SqlError(390186, "08004", f"{named} is not granted to this user.")

    wanted = {"DATABASE": session.database, "SCHEMA": session.schema, "WAREHOUSE": session.warehouse}
    session.database = session.schema = session.warehouse = ""
    validate = session.parameters.get("CLIENT_VALIDATE_DEFAULT_PARAMETERS", "").lower() == "true"
    for kind, name in wanted.items():
        if name and not select(context, kind, login_name(name)) and validate:
            raise errors.SqlError(390201, "08004", f"The requested {kind.lower()} does not exist or not authorized.")
