"""What one statement runs with."""

from dataclasses import dataclass

import errors
from catalog import ADMIN, DATABASE, Catalog, Session
from storage import Storage


@dataclass
class Context:
    catalog: Catalog
    storage: Storage
    session: Session
    used_warehouse: bool = False

    def use_warehouse(self) -> None:
        if not self.catalog.sees_warehouse(self.session, self.session.warehouse):
            raise errors.SqlError(
                606,
                "57P03",
                "No active warehouse selected in the current session.  "
                "Select an active warehouse with the 'use warehouse' command.\n",
            )
        self.used_warehouse = True

    def require_admin(self) -> None:
        if self.session.role != ADMIN:
            raise errors.SqlError(
                3001, "42501", f"SQL access control error:\nInsufficient privileges to operate on database '{DATABASE}'"
            )
