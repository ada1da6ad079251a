"""What the service refuses although ZetaSQL allows it: its quotas, and the shapes that it can't plan."""

import re
import unicodedata

from tests.warehouse.bigquery_stand_in.engine import Refusal, field, kind_of, unwrapped
from tests.warehouse.bigquery_stand_in.values import is_null, name_of

QUERY_LENGTH = 1024 * 1000
VIEW_LENGTH = 256 * 1000
VIEW_DEPTH = 15
TABLES_IN_A_TRANSACTION = 100
UPDATES_IN_TEN_SECONDS = 5

_RESERVED_PREFIX = re.compile(
    "_TABLE_|_FILE_|_PARTITION|_ROW_TIMESTAMP|__ROOT__|_COLIDENTIFIER"
    "|_CHANGE_(SEQUENCE_NUMBER|TYPE|TIMESTAMP)",
    re.IGNORECASE,
)
_LABEL = re.compile("[a-z][a-z0-9_-]{0,62}=[a-z0-9_-]{0,63}")
_LEAVES = {"TypeProto", "FunctionSignatureProto", "ResolvedColumnProto", "ResolvedLiteralProto"}
_INNER = 0


def require(holds, message, reason="invalidQuery"):
    if not holds:
        raise Refusal(message, reason)


def check_labels(labels):
    is_valid = all(_LABEL.fullmatch(f"{key}={value}") for key, value in labels.items())
    require(is_valid and len(labels) <= 64, f"Invalid labels: {labels}", "invalid")


def check_columns(columns):
    """Of a table or a result, as pairs of a name and a type."""
    require(len(columns) <= 10_000, "Too many fields")
    names = [name.lower() for name, _ in columns]
    repeated = sorted({name for name in names if names.count(name) > 1})
    require(not repeated, f"Duplicate column names in the result are not supported: {repeated}")
    for name, kind in columns:
        is_valid = 0 < len(name) <= 300 and all(map(_may_be_in_a_name, name))
        require(is_valid and not _RESERVED_PREFIX.match(name), f'Invalid field name "{name}".')
        inner = kind.array_type.element_type if name_of(kind) == "ARRAY" else kind
        check_columns([(f.field_name, f.field_type) for f in inner.struct_type.field])


def _may_be_in_a_name(character):
    category = unicodedata.category(character)
    is_listed = character in "&%=+:'<>#|" or character.isspace()
    return is_listed or category[0] in "LNM" or category in ("Pc", "Pd")


def check_descriptions(table):
    require(len(table.description) <= 16_384, "The table's description is too long", "invalid")
    for name, text in table.descriptions.items():
        require(len(text) <= 1024, f"The description for field {name} is too long", "invalid")


def store_arrays(columns, rows):
    """A stored array has no NULL in it, and is empty in place of NULL."""
    for place, (name, kind) in enumerate(columns.items()):
        for cell in (row.cell[place] for row in rows if name_of(kind) == "ARRAY"):
            cell.array_value.SetInParent()
            has_null = any(map(is_null, cell.array_value.element))
            require(not has_null, f"Array cannot have a null element; error in writing {name}")


def check_plan(statement):
    for node in _nodes(statement):
        if kind_of(node) == "JoinScan":
            _check_join(node)
        elif kind_of(node) == "SubqueryExpr" and node.parameter_list and _reads_table(node):
            _check_correlated(node)


def _check_join(join):
    conditions = [join.join_expr] if join.HasField("join_expr") else []
    for node in (node for condition in conditions for node in _nodes(condition)):
        is_subquery = kind_of(node) == "SubqueryExpr" and _reads_table(node)
        require(not is_subquery, "Unsupported subquery with table in join predicate.")
    if join.join_type != _INNER:
        left = {column.column_id for column in field(unwrapped(join.left_scan), "column_list")}
        require(
            _has_equality(conditions, lambda reference: reference.column.column_id in left),
            "OUTER JOIN cannot be used without a condition that is an equality of fields from "
            "both sides of the join.",
        )


def _check_correlated(subquery):
    """It must turn into a join: the outer row is used only in a filter, which has an equality."""
    nodes = list(_nodes(subquery.subquery))
    filters = [n.filter_expr for n in nodes if kind_of(n) == "FilterScan"]
    outer = [n for n in nodes if kind_of(n) == "ColumnRef" and n.is_correlated]
    in_filters = [r for condition in filters for r in _references(condition) if r.is_correlated]
    require(
        len(outer) == len(in_filters)
        and _has_equality(filters, lambda reference: reference.is_correlated)
        and not {"LimitOffsetScan", "OrderByScan", "AnalyticScan"} & set(map(kind_of, nodes)),
        "Correlated subqueries that reference other tables are not supported unless they can be "
        "de-correlated, such as by transforming them into an efficient JOIN.",
    )


def _has_equality(conditions, side_of):
    for condition in map(unwrapped, conditions):
        if kind_of(condition) != "FunctionCall":
            continue
        name, arguments = field(condition, "function").name, field(condition, "argument_list")
        if name == "ZetaSQL:$and" and _has_equality(arguments, side_of):
            return True
        if name == "ZetaSQL:$equal":
            sides = [set(map(side_of, _references(argument))) for argument in arguments]
            if sides in ([{True}, {False}], [{False}, {True}]):
                return True
    return False


def _references(node):
    return [inner for inner in _nodes(node) if kind_of(inner) == "ColumnRef"]


def _reads_table(subquery):
    return any(kind_of(n) in ("TableScan", "WithRefScan") for n in _nodes(subquery.subquery))


def _nodes(root):
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        for descriptor, value in node.ListFields():
            if descriptor.message_type and descriptor.message_type.name not in _LEAVES:
                waiting.extend(value if descriptor.is_repeated else [value])
