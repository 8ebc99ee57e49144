"""The rig's SQL engine: a JSON request on each line of standard input, and a reply for each."""

import json
import sys
import traceback
from dataclasses import asdict
from typing import Any

import access
import ddl
import errors
import parameters
import query
from catalog import Catalog, Column, Session, Table
from context import Context
from datatypes import NUMBER
from describe import describe
from explain import explain
from lexer import Cursor, spell, tokenize
from results import Result, done
from show import show
from storage import Storage

CHANGES = {"CREATE": ddl.create, "ALTER": ddl.alter, "DROP": ddl.drop}


def execute(context: Context, sql: str) -> Result:
    cursor = Cursor(sql)
    if not cursor.tokens:
        raise errors.compilation(900, "42000", "Empty SQL statement.")
    if extra := sum(token.bare == ";" for token in cursor.tokens):
        raise errors.SqlError(
            8, "0A000", f"Actual statement count {extra + 1} did not match the desired statement count 1."
        )
    if cursor.peek().bare in ("SELECT", "WITH", "(", "INSERT", "UPDATE", "DELETE"):
        return query.run(context, cursor.sql)
    if cursor.accept("EXPLAIN"):
        return explain(context, cursor)
    verb = cursor.expect("SHOW", "DESCRIBE", "DESC", "USE", "ALTER SESSION SET", *CHANGES, "GRANT", "REVOKE")
    if verb == "SHOW":
        return show(context, cursor)
    if verb in ("DESCRIBE", "DESC"):
        return describe(context, cursor)
    if verb == "USE":
        access.use(context, cursor)
    elif verb == "ALTER SESSION SET":
        access.alter_session(context, cursor)
    elif verb in CHANGES:
        context.require_admin()
        CHANGES[verb](context, cursor)
    else:
        context.require_admin()
        access.grant(context, cursor, verb == "REVOKE")
    return done()


def bind(sql: str, bindings: dict[str, dict[str, Any]]) -> str:
    """Writes each bound value in the place of its question mark."""
    marks = [token for token in tokenize(sql) if token.bare == "?"]
    for number, mark in reversed(list(enumerate(marks, 1))):
        if not (binding := bindings.get(str(number))):
            raise errors.compilation(2049, "42601", "Bind variable ? not set.")
        kind = binding["type"]
        value = binding.get("value")
        if value is None:
            literal = "NULL"
        elif kind in ("FIXED", "REAL", "BOOLEAN") and isinstance(value, str):
            literal = f"({value})"
        elif kind == "TEXT" and isinstance(value, str):
            literal = "'" + value.replace("\\", "\\\\").replace("'", "''") + "'"
        else:
            raise errors.unsupported(f"binding of {kind}")
        sql = sql[: mark.start] + literal + sql[mark.end :]
    return sql


def answer_secondary_roles(sql: str, roles: str) -> str:
    """Writes the user's secondary roles in the place of the function that gives them."""
    value = json.dumps({"roles": roles, "value": "ALL" if roles else ""}, separators=(",", ":"))
    return sql.replace("CURRENT_SECONDARY_ROLES()", f"'{value}'")


def add_empty_tables(context: Context, schema_name: str, names: list[str], width: int) -> None:
    schema = context.catalog.schema(context.session, [schema_name])
    if taken := schema.tables.keys() & names:
        raise errors.exists(spell(min(taken)))
    for name in names:
        columns = [Column(f"C{i + 1}", NUMBER) for i in range(width)]
        schema.tables[name] = Table(name=name, schema=schema.name, columns=columns)


def answer(context: Context, request: dict[str, Any]) -> dict[str, object]:
    if request["op"] == "login":
        access.log_in(context, request["role"])
    elif request["op"] == "tables":
        add_empty_tables(context, request["schema"], request["names"] or [], request["columns"])
    else:
        run = query.describe_only if request["describeOnly"] else execute
        context.storage.set_zone(request["zone"])
        sql = bind(request["sql"], request["bindings"]) if request["bindings"] else request["sql"]
        sql = answer_secondary_roles(sql, request["secondaryRoles"])
        result = run(context, parameters.apply(context.session, sql))
        if parameters.ignores_case(context.session):
            result.columns = [(name.upper(), kind) for name, kind in result.columns]
        return result.wire()
    return {}


def main() -> None:
    sys.setrecursionlimit(20_000)  # sqlglot recurses once for each operand of a long chain.
    catalog = Catalog()
    storage = Storage()
    for line in sys.stdin.buffer:
        request = json.loads(line)
        context = Context(catalog, storage, Session(**request["session"]))
        reply: dict[str, object] = {}
        try:
            reply["data"] = answer(context, request)
        except errors.SqlError as error:
            reply["error"] = {"code": error.code, "state": error.state, "message": error.message}
        except Exception:
            reply["error"] = {"code": 603, "state": "XX000", "message": f"Test rig bug: {traceback.format_exc()}"}
        print(json.dumps(reply | {"session": asdict(context.session), "usedWarehouse": context.used_warehouse}))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
