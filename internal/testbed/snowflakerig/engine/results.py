"""Result sets as text, which the server sends as Arrow or JSON."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from datatypes import TEXT, Type

SELECT = 0x1000
DML = 0x3000
OTHER = 0x6000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass
class Result:
    columns: list[tuple[str, Type]]
    rows: Sequence[Sequence[object]]
    statement_type: int = OTHER

    def wire(self) -> dict[str, object]:
        return {
            "statementTypeId": self.statement_type,
            "rowtype": [
                {
                    "name": name,
                    "type": kind.family.lower(),
                    "precision": kind.precision,
                    "scale": kind.scale,
                    "length": kind.length,
                    "nullable": True,
                }
                for name, kind in self.columns
            ],
            "rowset": [
                [cell(value, kind) for value, (_, kind) in zip(row, self.columns, strict=True)] for row in self.rows
            ],
            "total": len(self.rows),
            "returned": len(self.rows),
        }


def done() -> Result:
    return Result([("status", TEXT)], [["Statement executed successfully."]])


def seconds(span: timedelta) -> str:
    return f"{Decimal(span // timedelta(microseconds=1)).scaleb(-6):.9f}"


def cell(value: object, kind: Type) -> str | None:
    match value:
        case None | str():
            return value
        case bool():
            return "1" if value else "0"
        case Decimal():
            return f"{value:f}"
        case float():
            return "NaN" if math.isnan(value) else repr(value).removesuffix(".0")
        case bytes():
            return value.hex().upper()
        case datetime():
            text = seconds((value if value.tzinfo else value.replace(tzinfo=UTC)) - EPOCH)
            offset = (value.utcoffset() or timedelta()) // timedelta(minutes=1)
            return f"{text} {1440 + offset}" if kind.family == "TIMESTAMP_TZ" else text
        case date():
            return str((value - EPOCH.date()).days)
        case time():
            return seconds(datetime.combine(EPOCH, value, UTC) - EPOCH)
        case _:
            return json.dumps(value, default=str)
