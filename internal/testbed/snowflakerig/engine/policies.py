"""Policies and tags: making them, attaching them, and finding those that apply to a table."""

import errors
from catalog import DATABASE, Column, Policy, Securable, Table, Tag
from context import Context
from datatypes import parse_type
from lexer import Cursor, quote, spell, tokenize

KINDS = ("MASKING POLICY", "ROW ACCESS POLICY", "AGGREGATION POLICY")


def full_name(context: Context, path: list[str]) -> str:
    return spell(DATABASE, context.catalog.schema(context.session, path[:-1]).name, path[-1])


def define(cursor: Cursor, kind: str, path: str) -> Policy:
    """Reads AS (ARGUMENT TYPE, ...) RETURNS TYPE -> BODY."""
    cursor.expect("AS")
    signature = Cursor(cursor.group())
    arguments = {}
    while signature.peek().kind != "end":
        name = signature.name()
        arguments[name] = parse_type(signature)
        signature.accept(",")
    cursor.expect("RETURNS")
    if not cursor.accept("AGGREGATION_CONSTRAINT"):
        parse_type(cursor)
    cursor.expect("->")
    return Policy(kind, path, arguments, cursor.rest())


def read_policy(context: Context, cursor: Cursor, kind: str) -> Policy:
    name = full_name(context, cursor.path())
    policy = context.catalog.policies.get(name)
    if not policy or policy.kind != kind:
        raise errors.missing(kind.capitalize(), name)
    return policy


def read_tag(context: Context, cursor: Cursor) -> Tag:
    name = full_name(context, cursor.path())
    if name not in context.catalog.tags:
        raise errors.missing("Tag", name)
    return context.catalog.tags[name]


def alter_tag(context: Context, cursor: Cursor) -> None:
    tag = read_tag(context, cursor)
    unset = cursor.expect("SET", "UNSET") == "UNSET"
    policy = read_policy(context, cursor, cursor.expect("MASKING POLICY", "ROW ACCESS POLICY"))
    tag.policies = [other for other in tag.policies if other is not policy] + ([] if unset else [policy])


def drop(context: Context, cursor: Cursor, kind: str) -> None:
    """Neither a policy that is in use nor a tag that carries one can be dropped."""
    catalog = context.catalog
    name = full_name(context, cursor.path())
    cursor.end()
    if kind == "TAG":
        in_use = name in catalog.tags and bool(catalog.tags[name].policies)
    else:
        attached = [policy for tag in catalog.tags.values() for policy in tag.policies]
        for table in catalog.tables():
            attached += [column.policy for column in table.columns if column.policy]
            attached += [table.row_policy[0]] if table.row_policy else []
            attached += [table.aggregation_policy] if table.aggregation_policy else []
        in_use = any(policy is catalog.policies.get(name) for policy in attached)
    if in_use:
        raise errors.compilation(3531, "23001", f"{name} cannot be dropped as it is associated with other entities.")

    if kind == "TAG":
        catalog.tags.pop(name, None)
    else:
        catalog.policies.pop(name, None)


def alter_tags_of(context: Context, cursor: Cursor, target: Securable | Column) -> bool:
    """Carries out SET TAG or UNSET TAG, if that comes next."""
    verb = cursor.accept("SET TAG", "UNSET TAG")
    if verb == "SET TAG":
        tag = read_tag(context, cursor)
        cursor.expect("=")
        target.tags[tag] = cursor.take("string")
    elif verb:
        target.tags.pop(read_tag(context, cursor), None)
    return bool(verb)


def alter_table(context: Context, cursor: Cursor, table: Table) -> bool:
    """Attaches or detaches a policy or tag, if that comes next."""
    if cursor.accept("ADD ROW ACCESS POLICY"):
        policy = read_policy(context, cursor, "ROW ACCESS POLICY")
        cursor.expect("ON")
        table.row_policy = policy, [table.column(name).name for name in cursor.names()]
    elif cursor.accept("DROP ROW ACCESS POLICY"):
        cursor.path()
        table.row_policy = None
    elif cursor.accept("SET AGGREGATION POLICY"):
        table.aggregation_policy = read_policy(context, cursor, "AGGREGATION POLICY")
    elif cursor.accept("UNSET AGGREGATION POLICY"):
        table.aggregation_policy = None
    elif cursor.accept("MODIFY COLUMN", "ALTER COLUMN"):
        column = table.column(cursor.name())
        if not alter_tags_of(context, cursor, column):
            unset = cursor.expect("SET MASKING POLICY", "UNSET MASKING POLICY").startswith("UNSET")
            column.policy = None if unset else read_policy(context, cursor, "MASKING POLICY")
    else:
        return alter_tags_of(context, cursor, table)
    return True


def from_tags(context: Context, table: Table, kind: str, column: Column | None = None) -> list[Policy]:
    """The policies that tags carry, the nearest tag's first. Each level inherits the tags of those above it."""
    catalog = context.catalog
    levels: list[Securable | Column | None] = [column, table, catalog.schemas[table.schema], catalog.database]
    return [policy for level in levels if level for tag in level.tags for policy in tag.policies if policy.kind == kind]


def row_conditions(context: Context, table: Table) -> list[str]:
    """A tag's policy applies only to a table with columns named like its arguments."""
    if table.row_policy:
        return [bind(*table.row_policy)]
    names = {column.name for column in table.columns}
    carried = from_tags(context, table, "ROW ACCESS POLICY")
    return [bind(policy, list(policy.arguments)) for policy in carried if names >= policy.arguments.keys()]


def masked_value(context: Context, table: Table, column: Column) -> str:
    """Returns "" if there is no mask. A tag's policy applies only to columns of its type."""
    carried = from_tags(context, table, "MASKING POLICY", column)
    fitting = (policy for policy in carried if next(iter(policy.arguments.values())).family == column.type.family)
    policy = column.policy or next(fitting, None)
    return f"CAST({bind(policy, [column.name])} AS {column.type})" if policy else ""


def bind(policy: Policy, columns: list[str]) -> str:
    """Returns the policy's body, with columns in the place of its arguments."""
    values = dict(zip(policy.arguments, columns, strict=False))
    body = policy.body
    for token in reversed(tokenize(body)):
        if token.kind in ("word", "quoted") and token.value in values:
            body = body[: token.start] + quote(values[token.value]) + body[token.end :]
    return f"({body})"
