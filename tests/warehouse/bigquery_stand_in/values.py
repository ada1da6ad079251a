"""Types and values, between ZetaSQL's form, the REST API's and Python's."""

import base64
import datetime as dt
import decimal
import json

import pyarrow as pa
from zetasql.wasi._pb2.zetasql.public import type_pb2, value_pb2

_API_NAMES = {"INT64": "INTEGER", "DOUBLE": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": "RECORD"}
_KINDS = {api: own for own, api in _API_NAMES.items()} | {"FLOAT64": "DOUBLE"}
_SCALES = {"NUMERIC": 9, "BIGNUMERIC": 38}
_DIGITS = decimal.Context(prec=80)
_EPOCH = dt.date(1970, 1, 1)
# The shift and the width of each part of a datetime, from the year to the second.
_DATETIME_BITS = (26, 14), (22, 4), (17, 5), (12, 5), (6, 6), (0, 6)


def name_of(kind):
    return type_pb2.TypeKind.Name(kind.type_kind).removeprefix("TYPE_")


def type_named(name):
    return type_pb2.TypeProto(type_kind=f"TYPE_{_KINDS.get(name.upper(), name.upper())}")


def sql_of(kind):
    match name_of(kind):
        case "ARRAY":
            return f"ARRAY<{sql_of(kind.array_type.element_type)}>"
        case "STRUCT":
            fields = (f"{f.field_name} {sql_of(f.field_type)}" for f in kind.struct_type.field)
            return f"STRUCT<{', '.join(fields)}>"
        case name:
            return name.replace("DOUBLE", "FLOAT64")


def field_of(name, kind):
    if name_of(kind) == "ARRAY":
        return field_of(name, kind.array_type.element_type) | {"mode": "REPEATED"}
    described = {"name": name, "type": _API_NAMES.get(name_of(kind), name_of(kind))}
    fields = [field_of(f.field_name, f.field_type) for f in kind.struct_type.field]
    return described | {"mode": "NULLABLE"} | ({"fields": fields} if fields else {})


def type_of_field(field):
    kind = type_named(field["type"])
    for inner in field.get("fields", []):
        kind.struct_type.field.add(field_name=inner["name"], field_type=type_of_field(inner))
    return _array_of(kind) if field.get("mode") == "REPEATED" else kind


def type_of_parquet(kind, infers_lists):
    """As a load job infers it. It takes every timestamp for an instant, and has no nanoseconds."""
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        assert infers_lists, "without list inference, a list is loaded as a record"
        return _array_of(type_of_parquet(kind.value_type, infers_lists))
    if pa.types.is_struct(kind):
        record = type_named("STRUCT")
        for inner in kind:
            inferred = type_of_parquet(inner.type, infers_lists)
            record.struct_type.field.add(field_name=inner.name, field_type=inferred)
        return record
    if pa.types.is_timestamp(kind):
        return type_named("INT64" if kind.unit == "ns" else "TIMESTAMP")
    tests = {
        "INT64": pa.types.is_integer(kind) or pa.types.is_null(kind),
        "DOUBLE": pa.types.is_floating(kind),
        "BOOL": pa.types.is_boolean(kind),
        "DATE": pa.types.is_date(kind),
        "NUMERIC": pa.types.is_decimal(kind),
        "STRING": "string" in str(kind) or "json" in str(kind),
    }
    return type_named(next((name for name, fits in tests.items() if fits), "BYTES"))


def _array_of(kind):
    return type_pb2.TypeProto(type_kind=type_pb2.TYPE_ARRAY, array_type={"element_type": kind})


def to_value(value, kind):
    name, found = name_of(kind), value_pb2.ValueProto()
    if name == "ARRAY":
        found.array_value.SetInParent()
        inner = kind.array_type.element_type
        found.array_value.element.extend(to_value(v, inner) for v in value or [])
    elif value is None:
        pass
    elif name == "STRUCT":
        fields = kind.struct_type.field
        found.struct_value.field.extend(to_value(value[f.field_name], f.field_type) for f in fields)
    elif name == "TIMESTAMP":
        found.timestamp_value.FromDatetime(value)
    elif name == "DATETIME":
        parts = zip(value.timetuple(), _DATETIME_BITS, strict=False)
        found.datetime_value.bit_field_datetime_seconds = sum(p << at for p, (at, _) in parts)
        found.datetime_value.nanos = value.microsecond * 1000
    elif name == "DATE":
        found.date_value = (value - _EPOCH).days
    elif name in _SCALES:
        scaled = int(decimal.Decimal(value).scaleb(_SCALES[name], _DIGITS))
        packed = scaled.to_bytes(scaled.bit_length() // 8 + 1, "little", signed=True)
        setattr(found, f"{name.lower()}_value", packed)
    else:
        setattr(found, f"{name.lower()}_value", value)
    return found


def from_csv(text, kind):
    readers = {
        "INT64": int,
        "DOUBLE": float,
        "BOOL": lambda word: json.loads(word.lower()),
        "DATE": dt.date.fromisoformat,
        "DATETIME": dt.datetime.fromisoformat,
        "TIMESTAMP": dt.datetime.fromisoformat,
    }
    return readers.get(name_of(kind), str)(text) if text else None


def is_null(value):
    return value.WhichOneof("value") is None


def to_cell(value):
    """As the API sends it."""
    if is_null(value):
        return {"v": None}
    name = value.WhichOneof("value").removesuffix("_value")
    held = getattr(value, f"{name}_value")
    match name:
        case "array":
            return {"v": [to_cell(element) for element in held.element]}
        case "struct":
            return {"v": {"f": [to_cell(inner) for inner in held.field]}}
        case "timestamp":
            held = held.ToMicroseconds()
        case "datetime":
            bits = held.bit_field_datetime_seconds
            parts = ((bits >> at) % (1 << width) for at, width in _DATETIME_BITS)
            held = dt.datetime(*parts, held.nanos // 1000).isoformat()
        case "date":
            held = _EPOCH + dt.timedelta(held)
        case "numeric" | "bignumeric":
            scaled = decimal.Decimal(int.from_bytes(held, "little", signed=True))
            held = format(scaled.scaleb(-_SCALES[name.upper()], _DIGITS).normalize(_DIGITS), "f")
        case "bytes":
            held = base64.b64encode(held).decode()
        case "bool":
            held = json.dumps(held)
    return {"v": str(held)}
