"""Snowflake's tokens and names. sqlglot's own tokenizer takes every dialect's."""

import re
from dataclasses import dataclass

import errors

RESERVED = frozenset(
    re.findall(
        r"\w+",
        """ALL ALTER AND ANY AS BETWEEN BY CHECK COLUMN CONNECT CREATE CURRENT DELETE DISTINCT DROP ELSE EXISTS
        FOLLOWING FOR FROM GRANT GROUP HAVING ILIKE IN INCREMENT INSERT INTERSECT INTO IS LIKE MINUS NOT NULL OF ON
        OR ORDER QUALIFY REGEXP REVOKE RLIKE ROW ROWS SAMPLE SELECT SET SOME START TABLE TABLESAMPLE THEN TO TRIGGER
        UNION UNIQUE UPDATE VALUES WHENEVER WHERE WITH""",
    )
)

TOKEN = re.compile(
    r"""(?P<space>\s+|(?:--|//)[^\n]*|/\*.*?\*/)
    |(?P<string>'(?:[^'\\]|\\.|'')*'|\$\$.*?\$\$)
    |(?P<quoted>"(?:[^"]|"")+")
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<word>[A-Za-z_][A-Za-z0-9_$]*)
    |(?P<symbol>::|<>|!=|<=|>=|=>|->|\|\||(?!==|/\*)[-+*/%(),.;:=<>\[\]{}?@$])""",
    re.VERBOSE | re.DOTALL,
)
ESCAPE = re.compile(r"''|\\(?:[0-7]{3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
ESCAPES = {"'": "'", '"': '"', "\\": "\\", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "0": "\0"}


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    value: str  # Folded if it is a word, decoded if it is quoted.
    start: int
    end: int

    @property
    def bare(self) -> str:
        """The keyword or symbol, which no string or quoted name can pass for."""
        return self.value if self.kind in ("word", "symbol") else ""


def unescape(match: re.Match[str]) -> str:
    body = match[0][1:]
    if len(body) > 1:
        return chr(int(body, 8) if body[0].isdigit() else int(body[1:], 16))
    if body not in ESCAPES:
        # Snowflake silently drops the backslash, which is never what the author meant.
        raise errors.compilation(1003, "42000", f"lone backslash in '{match[0]}': Snowflake needs it doubled.")
    return ESCAPES[body]


def tokenize(sql: str) -> list[Token]:
    tokens = []
    at = 0
    while at < len(sql):
        match = TOKEN.match(sql, at)
        if not match:
            raise errors.syntax(sql, at, sql[at])
        kind = match.lastgroup or ""
        text = match[0]
        if kind == "string":
            text = text[2:-2] if text[0] == "$" else ESCAPE.sub(unescape, text[1:-1])
        elif kind == "quoted":
            text = text[1:-1].replace('""', '"')
        if kind != "space":
            tokens.append(Token(kind, text.upper() if kind == "word" else text, at, match.end()))
        at = match.end()
    return tokens


def spell(*parts: str) -> str:
    """A name as Snowflake prints it: quoted only where it has to be."""
    return ".".join(
        part if re.fullmatch(r"[A-Z_][A-Z0-9_$]*", part) and part not in RESERVED else quote(part) for part in parts
    )


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def encode(name: str) -> str:
    """DuckDB ignores case even inside quotes, so each lower-case letter gets a mark."""
    return re.sub(r"[a-z^]", r"^\g<0>", name)


def decode(name: str) -> str:
    return re.sub(r"\^(.)", r"\1", name)


def duck_name(*parts: str) -> str:
    return ".".join(quote(encode(part)) for part in parts)


class Cursor:
    """Reads one statement from left to right."""

    def __init__(self, sql: str) -> None:
        self.sql = sql
        self.tokens = tokenize(sql)
        self.at = 0
        while self.tokens and self.tokens[-1].bare == ";":
            self.sql = sql[: self.tokens.pop().start]

    def peek(self, ahead: int = 0) -> Token:
        if self.at + ahead < len(self.tokens):
            return self.tokens[self.at + ahead]
        return Token("end", "<EOF>", len(self.sql), len(self.sql))

    def unexpected(self) -> errors.SqlError:
        token = self.peek()
        return errors.syntax(self.sql, token.start, self.sql[token.start : token.end] or token.value)

    def accept(self, *phrases: str) -> str:
        """Consumes and returns the first phrase that comes next, if any does."""
        for phrase in phrases:
            words = phrase.split()
            if all(self.peek(i).bare == word for i, word in enumerate(words)):
                self.at += len(words)
                return phrase
        return ""

    def expect(self, *phrases: str) -> str:
        if phrase := self.accept(*phrases):
            return phrase
        raise self.unexpected()

    def take(self, *kinds: str) -> str:
        token = self.peek()
        if token.kind not in kinds:
            raise self.unexpected()
        self.at += 1
        return token.value

    def integer(self) -> int:
        if not self.peek().value.isdigit():
            raise self.unexpected()
        return int(self.take("number"))

    def at_name(self) -> bool:
        return self.peek().kind in ("word", "quoted") and self.peek().bare not in RESERVED

    def name(self) -> str:
        if not self.at_name():
            raise self.unexpected()
        return self.take("word", "quoted")

    def path(self) -> list[str]:
        parts = [self.name()]
        while len(parts) < 3 and self.accept("."):
            parts.append(self.name())
        return parts

    def names(self) -> list[str]:
        self.expect("(")
        names = [self.name()]
        while self.expect(",", ")") == ",":
            names.append(self.name())
        return names

    def group(self) -> str:
        """Consumes a parenthesized group and returns the text inside it."""
        start = self.peek().end
        depth = 1
        self.expect("(")
        while depth:
            depth += {"(": 1, ")": -1}.get(self.peek().bare, 0)
            self.take("word", "quoted", "string", "number", "symbol")
        return self.sql[start : self.peek(-1).start]

    def rest(self) -> str:
        start = self.peek().start
        self.at = len(self.tokens)
        return self.sql[start:]

    def end(self) -> None:
        if self.peek().kind != "end":
            raise self.unexpected()


def parse_path(text: str) -> list[str]:
    cursor = Cursor(text)
    path = cursor.path()
    cursor.end()
    return path
