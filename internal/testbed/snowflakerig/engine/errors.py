"""Errors with Snowflake's codes, SQL states and wording."""


class SqlError(Exception):
    def __init__(self, code: int, state: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.state = state
        self.message = message


def compilation(code: int, state: str, detail: str) -> SqlError:
    return SqlError(code, state, f"SQL compilation error:\n{detail}")


def syntax(sql: str, offset: int, text: str) -> SqlError:
    line = sql.count("\n", 0, offset) + 1
    position = offset - sql.rfind("\n", 0, offset) - 1
    return compilation(1003, "42000", f"syntax error line {line} at position {position} unexpected '{text}'.")


def missing(kind: str, name: str) -> SqlError:
    state = "42S02" if kind in ("Object", "Table", "View") else "02000"
    return compilation(2003, state, f"{kind} '{name}' does not exist or not authorized.")


def no_such_scope() -> SqlError:
    return compilation(2043, "02000", "Object does not exist, or operation cannot be performed.")


def exists(name: str) -> SqlError:
    return compilation(2002, "42710", f"Object '{name}' already exists.")


def invalid_identifier(name: str) -> SqlError:
    return compilation(904, "42000", f"invalid identifier '{name}'")


def unsupported(what: str) -> SqlError:
    """Something that Snowflake may well accept."""
    return SqlError(2, "0A000", f"Unsupported feature '{what}' (a limit of the test rig).")
