"""Snowflake's data types, and the DuckDB types that hold them."""

import json
from dataclasses import dataclass

import errors
from lexer import Cursor

MAX_TEXT = 16_777_216
MAX_BINARY = 8_388_608

INTEGERS = ("INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT", "BYTEINT")
CHARACTERS = ("CHAR", "CHARACTER", "NCHAR")
SYNONYMS = {
    "FIXED": ("NUMBER", "DECIMAL", "DEC", "NUMERIC", *INTEGERS),
    "REAL": ("FLOAT", "FLOAT4", "FLOAT8", "DOUBLE", "DOUBLE PRECISION", "REAL"),
    "TEXT": (
        *("VARCHAR", "VARCHAR2", "STRING", "TEXT", "NVARCHAR", "NVARCHAR2"),
        *("CHAR VARYING", "CHARACTER VARYING", "NCHAR VARYING", *CHARACTERS),
    ),
    "BINARY": ("BINARY", "VARBINARY"),
    "TIMESTAMP_NTZ": ("TIMESTAMP_NTZ", "TIMESTAMPNTZ", "TIMESTAMP", "DATETIME", "TIMESTAMP WITHOUT TIME ZONE"),
    "TIMESTAMP_LTZ": ("TIMESTAMP_LTZ", "TIMESTAMPLTZ", "TIMESTAMP WITH LOCAL TIME ZONE"),
    "TIMESTAMP_TZ": ("TIMESTAMP_TZ", "TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE"),
    **{name: (name,) for name in ("BOOLEAN", "DATE", "TIME", "VARIANT", "OBJECT", "ARRAY")},
}
FAMILIES = {name: family for family, names in SYNONYMS.items() for name in names}
LONGEST_FIRST = sorted(FAMILIES, key=len, reverse=True)
DUCK = {
    "REAL": "DOUBLE",
    "TEXT": "VARCHAR",
    "BINARY": "BLOB",
    "TIMESTAMP_NTZ": "TIMESTAMP",
    "TIMESTAMP_LTZ": "TIMESTAMPTZ",
    "TIMESTAMP_TZ": "TIMESTAMPTZ",
    "VARIANT": "JSON",
    "OBJECT": "JSON",
    "ARRAY": "JSON",
}


@dataclass(frozen=True)
class Type:
    family: str
    precision: int = 0
    scale: int = 0
    length: int = 0

    def __str__(self) -> str:
        if self.family == "FIXED":
            return f"NUMBER({self.precision},{self.scale})"
        if self.length:
            return f"{'VARCHAR' if self.family == 'TEXT' else 'BINARY'}({self.length})"
        if self.family.startswith("TIME"):
            return f"{self.family}({self.scale})"
        return "FLOAT" if self.family == "REAL" else self.family

    def duck(self) -> str:
        if self.family == "FIXED":
            return f"DECIMAL({self.precision},{self.scale})"
        return DUCK.get(self.family, self.family)

    def as_json(self, nullable: bool) -> str:
        """The data_type column of SHOW COLUMNS."""
        fields: dict[str, object] = {"type": self.family}
        if self.family == "FIXED" or self.family.startswith("TIME"):
            fields |= {"precision": self.precision, "scale": self.scale}
        if self.length:
            size = self.length if self.family == "BINARY" else min(4 * self.length, max(self.length, MAX_TEXT))
            fields |= {"length": self.length, "byteLength": size}
        fields["nullable"] = nullable
        if self.length:
            fields["fixed"] = self.family == "BINARY"
        return json.dumps(fields, separators=(",", ":"))


NUMBER = Type("FIXED", precision=38)
TEXT = Type("TEXT", length=MAX_TEXT)
TIMESTAMP_LTZ = Type("TIMESTAMP_LTZ", scale=9)


def parse_type(cursor: Cursor) -> Type:
    name = cursor.accept(*(name for name in LONGEST_FIRST if name.startswith(cursor.peek().bare)))
    if not name:
        raise errors.compilation(2040, "42601", f"Unsupported data type '{cursor.peek().value}'.")
    family = FAMILIES[name]
    sizes = []
    sized = family in ("FIXED", "TEXT", "BINARY") or family.startswith("TIME")
    if sized and name not in INTEGERS and cursor.accept("("):
        sizes.append(cursor.integer())
        if family == "FIXED" and cursor.accept(","):
            sizes.append(cursor.integer())
        cursor.expect(")")
    if family == "FIXED":
        return Type(family, *sizes) if sizes else NUMBER
    if family in ("TEXT", "BINARY"):
        default = 1 if name in CHARACTERS else MAX_TEXT if family == "TEXT" else MAX_BINARY
        return Type(family, length=sizes[0] if sizes else default)
    if family.startswith("TIME"):
        return Type(family, scale=sizes[0] if sizes else 9)
    return Type(family)


def from_duck(name: str) -> Type:
    if name.endswith("]"):
        return Type("ARRAY")
    if name.startswith("STRUCT"):
        return Type("OBJECT")
    if name.endswith(("INT", "INTEGER")):
        return NUMBER
    if name.startswith("INTERVAL"):
        raise errors.unsupported("INTERVAL result")
    renamed = {"JSON": "VARIANT", "BLOB": "BINARY", "TIMESTAMP WITH TIME ZONE": "TIMESTAMP_LTZ", '"NULL"': "TEXT"}
    return parse_type(Cursor(renamed.get(name, name)))
