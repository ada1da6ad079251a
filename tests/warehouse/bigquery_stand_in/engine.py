"""ZetaSQL, the open-source front end and reference evaluator of BigQuery's SQL."""

import ctypes
import functools
from unittest import mock

import wasmtime
from google._upb._message import SetAllowOversizeProtos
from zetasql.core import wasm_client
from zetasql.core.exceptions import ServerError
from zetasql.wasi import get_wasm_path
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as service
from zetasql.wasi._pb2.zetasql.proto import options_pb2, simple_catalog_pb2
from zetasql.wasi._pb2.zetasql.public import options_pb2 as public
from zetasql.wasi._pb2.zetasql.public import type_pb2

# Those that BigQuery's reference describes. ZetaSQL has many more, which the service would refuse.
_FEATURES = """
    ANALYTIC_FUNCTIONS NUMERIC_TYPE BIGNUMERIC_TYPE DECIMAL_ALIAS CIVIL_TIME INTERVAL_TYPE
    PARAMETERIZED_TYPES NAMED_ARGUMENTS QUALIFY IS_DISTINCT SELECT_STAR_EXCEPT_REPLACE
    WITH_ON_SUBQUERY WITH_RECURSIVE BARE_ARRAY_ACCESS SAFE_FUNCTION_CALL GROUP_BY_ROLLUP
    GROUPING_SETS GROUPING_BUILTIN ORDER_BY_IN_AGGREGATE LIMIT_IN_AGGREGATE
    NULL_HANDLING_MODIFIER_IN_AGGREGATE NULL_HANDLING_MODIFIER_IN_ANALYTIC
    NULLS_FIRST_LAST_IN_ORDER_BY DATE_TIME_CONSTRUCTORS EXTENDED_DATE_TIME_SIGNATURES
    DATE_ARITHMETICS WEEK_WITH_WEEKDAY ADDITIONAL_STRING_FUNCTIONS ALLOW_REGEXP_EXTRACT_OPTIONALS
    CONCAT_MIXED_TYPES FORMAT_IN_CAST JSON_TYPE JSON_ARRAY_FUNCTIONS
    JSON_VALUE_EXTRACTION_FUNCTIONS JSON_CONSTRUCTOR_FUNCTIONS ALLOW_DASHES_IN_TABLE_NAME
    OMIT_INSERT_COLUMN_LIST DML_UPDATE_WITH_JOIN CREATE_TABLE_NOT_NULL CREATE_TABLE_LIKE
    CREATE_TABLE_COPY CREATE_TABLE_FIELD_ANNOTATIONS CREATE_TABLE_AS_SELECT_COLUMN_LIST
    CREATE_TABLE_PARTITION_BY CREATE_TABLE_CLUSTER_BY ALTER_COLUMN_SET_DATA_TYPE
    ALTER_TABLE_RENAME_COLUMN
"""
_INTEGER_ALIASES = "int", "smallint", "integer", "bigint", "tinyint", "byteint"
_LANGUAGE = options_pb2.LanguageOptionsProto(
    product_mode=public.PRODUCT_EXTERNAL,
    enabled_language_features=[f"FEATURE_{name}" for name in _FEATURES.split()],
    reserved_keywords=["QUALIFY"],
)
_OPTIONS = options_pb2.AnalyzerOptionsProto(
    language_options=_LANGUAGE, default_timezone="UTC", prune_unused_columns=True
)

SetAllowOversizeProtos(True)  # a model's tree is deeper than the 100 levels of the default


class Refusal(Exception):
    """What the service would answer with, under the `reason` of its table of errors."""

    def __init__(self, message, reason="invalidQuery"):
        super().__init__(message)
        self.reason = reason


class _CachedConfig(wasmtime.Config):
    """Compiling ZetaSQL takes half a minute, so wasmtime keeps the result in the user's cache."""

    def __init__(self):
        super().__init__()
        self.cache = True


class _Client(wasm_client.WasmClient):
    """The package copies memory one byte at a time."""

    def write_bytes(self, ptr, data):
        ctypes.memmove(self._address(ptr), data, len(data))

    def read_bytes(self, ptr, size):
        return ctypes.string_at(self._address(ptr), size)

    def _address(self, pointer):
        return ctypes.addressof(self.memory.data_ptr().contents) + pointer % 2**32


@functools.cache
def _client():
    with mock.patch.object(wasm_client, "Config", _CachedConfig):
        return _Client(get_wasm_path())


def _call(method, request, response):
    try:
        return _client().call_grpc_func(f"ZetaSqlLocalService_{method}", request, response)
    except ServerError as error:
        raise Refusal(error.message) from None


def _catalog(tables):
    catalog = simple_catalog_pb2.SimpleCatalogProto(name="stand_in")
    catalog.builtin_function_options.language_options.CopyFrom(_LANGUAGE)
    integer = type_pb2.TypeProto(type_kind=type_pb2.TYPE_INT64)
    for name in _INTEGER_ALIASES:
        catalog.named_type.add(name=name, type=integer)
    for name, table in tables.items():
        entry = catalog.table.add(name=name)
        for column, kind in table.columns.items():
            entry.column.add(name=column, type=kind, is_writable_column=True)
    return catalog


def analyse(sql, tables):
    """The resolved tree of one statement."""
    request = service.AnalyzeRequest(
        sql_statement=sql, options=_OPTIONS, simple_catalog=_catalog(tables)
    )
    return unwrapped(_call("Analyze", request, service.AnalyzeResponse).resolved_statement)


def evaluate(sql, tables):
    request = service.EvaluateQueryRequest(
        sql=sql, options=_OPTIONS, simple_catalog=_catalog(tables)
    )
    for name, table in tables.items():
        request.table_content[name].table_data.row.extend(table.rows)
    answer = _call("EvaluateQuery", request, service.EvaluateQueryResponse)
    return list(answer.content.table_data.row)


def row_of(cells):
    return service.TableData.Row(cell=cells)


def unwrapped(node):
    """A node without the unions that hold it."""
    while node.DESCRIPTOR.name.startswith("Any"):
        node = getattr(node, node.WhichOneof("node"))
    return node


def kind_of(node):
    return node.DESCRIPTOR.name.removeprefix("Resolved").removesuffix("Proto")


def field(node, name):
    """A node's own field, or one that it inherits."""
    while name not in node.DESCRIPTOR.fields_by_name:
        node = node.parent
    return getattr(node, name)
