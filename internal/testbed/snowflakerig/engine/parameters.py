"""The session parameters that change how a statement's text is read."""

import re
from datetime import datetime

import errors
from catalog import Session
from lexer import Token, tokenize

CONVERSIONS = {"TO_DATE": "DATE", "TO_TIMESTAMP_NTZ": "TIMESTAMP_NTZ", "TO_TIMESTAMP_TZ": "TIMESTAMP_TZ"}
ELEMENTS = {"YYYY": "%Y", "MM": "%m", "DD": "%d", "HH24": "%H", "MI": "%M", "SS": "%S", "TZH:TZM": "%z"}
WIDTH = 6  # Both CAST ( 'text' AS type ) and TO_DATE ( 'text' , 'format' ) have six tokens.


def ignores_case(session: Session) -> bool:
    return session.parameters.get("QUOTED_IDENTIFIERS_IGNORE_CASE", "").lower() == "true"


def apply(session: Session, sql: str) -> str:
    """Returns SQL that means under the default parameters what this does under the session's."""
    has_format = any(name.endswith("_INPUT_FORMAT") for name in session.parameters)
    if not (has_format or ignores_case(session) or re.search("|".join(CONVERSIONS), sql, re.IGNORECASE)):
        return sql
    tokens = list(tokenize(sql))
    for at, token in reversed(list(enumerate(tokens))):
        if token.kind == "quoted" and ignores_case(session):
            sql = sql[: token.start] + sql[token.start : token.end].upper() + sql[token.end :]
        elif cast := as_iso_cast(session, tokens[at : at + WIDTH]):
            sql = sql[: token.start] + cast + sql[tokens[at + WIDTH - 1].end :]
    return sql


def as_iso_cast(session: Session, call: list[Token]) -> str:
    """Reads a literal date or time in the call's own format, or else in the session's. Anything else gives ""."""
    if len(call) < WIDTH or call[1].bare != "(" or call[2].kind != "string" or call[5].bare != ")":
        return ""
    if call[0].bare in CONVERSIONS and call[4].kind == "string":
        target = CONVERSIONS[call[0].bare]
        layout = call[4].value
    elif call[0].bare == "CAST" and call[4].bare in CONVERSIONS.values():
        target = call[4].bare
        layout = session.parameters.get(target.split("_")[0] + "_INPUT_FORMAT", "AUTO")
    else:
        return ""
    if layout == "AUTO":
        return ""

    text = call[2].value
    try:
        moment = datetime.strptime(text, re.sub("|".join(ELEMENTS), lambda match: ELEMENTS[match[0]], layout))
    except ValueError as error:
        raise errors.SqlError(100096, "22007", f"Can't parse '{text}' as {target.lower()} with '{layout}'") from error
    return f"CAST('{moment.date() if target == 'DATE' else moment}' AS {target})"
