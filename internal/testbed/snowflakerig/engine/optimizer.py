"""The rewrites that Snowflake documents for keys with RELY. They give wrong answers if the rows break the key."""

from sqlglot import exp

from catalog import Key, Table


def trust_keys(tree: exp.Expression, tables: dict[tuple[str, str], Table]) -> None:
    """Rewrites a query whose tables have full names. Only the tables given, by schema and name, are looked into."""

    def table_of(node: exp.Expression) -> Table | None:
        return tables.get((node.db, node.name)) if isinstance(node, exp.Table) else None

    for select in list(tree.find_all(exp.Select)):
        source = select.args["from_"].this if select.args.get("from_") else None
        if not source or not (table := table_of(source)):
            continue
        for join in list(select.args.get("joins") or []):
            if other := table_of(join.this):
                eliminate_join(select, table, join, other)
        if not select.args.get("joins"):
            drop_grouping(select, table)


def is_unique(table: Table, values: list[exp.Expression]) -> bool:
    bare = [value.this if isinstance(value, exp.Alias) else value for value in values]
    names = {value.name for value in bare if isinstance(value, exp.Column)}
    return any(key.rely and not key.parent and names >= set(key.columns) for key in table.keys)


def drop_grouping(select: exp.Select, table: Table) -> None:
    """Each row is taken for a group of its own, if a unique key is among the grouping columns."""
    group = select.args.get("group")
    if group and is_unique(
        table, [select.selects[key.to_py() - 1] if key.is_int else key for key in group.expressions]
    ):
        group.append("expressions", exp.Var(this="rowid"))
    if select.args.get("distinct") and not group and is_unique(table, select.selects):
        select.set("distinct", None)
    for count in select.find_all(exp.Count):
        counted = count.this
        if count.parent_select is select and isinstance(counted, exp.Distinct) and len(counted.expressions) == 1:
            count.set("this", counted.expressions[0] if is_unique(table, counted.expressions) else counted)


def eliminate_join(select: exp.Select, table: Table, join: exp.Join, other: Table) -> None:
    """Drops a left join to a unique key that nothing reads, and an inner join along a foreign key."""
    pairs = joined_columns(join)
    if not pairs or not is_unique(other, [exp.column(name) for name in pairs]) or select.is_star:
        return
    names = {column.name for column in other.columns}
    read = [
        column
        for column in select.find_all(exp.Column)
        if column.find_ancestor(exp.Join) is not join
        and (column.table == join.alias_or_name or (not column.table and column.name in names))
    ]

    if join.side == "LEFT" and not read:
        join.pop()
    elif not join.side and {c.name for c in read} <= pairs.keys() and any(follows(k, other, pairs) for k in table.keys):
        for column in read:
            column.replace(pairs[column.name].copy())
        join.pop()
        select.where(*(column.is_(exp.Null()).not_() for column in pairs.values()), copy=False)


def joined_columns(join: exp.Join) -> dict[str, exp.Column]:
    """Maps each column of the joined table to the one that it must equal. It is empty for any other condition."""
    pairs = {}
    for part in conjuncts(join.args.get("on")):
        if not isinstance(part, exp.EQ):
            return {}
        sides = [side for side in (part.left, part.right) if isinstance(side, exp.Column)]
        own = [side for side in sides if side.table == join.alias_or_name]
        if len(sides) != 2 or len(own) != 1:
            return {}
        pairs[own[0].name] = sides[1] if own[0] is sides[0] else sides[0]
    return pairs


def conjuncts(condition: exp.Expression | None) -> list[exp.Expression | None]:
    return conjuncts(condition.left) + conjuncts(condition.right) if isinstance(condition, exp.And) else [condition]


def follows(key: Key, parent: Table, pairs: dict[str, exp.Column]) -> bool:
    if not key.rely or not key.parent or key.parent[0] is not parent:
        return False
    return dict(zip(key.parent[1].columns, key.columns, strict=True)) == {k: v.name for k, v in pairs.items()}
