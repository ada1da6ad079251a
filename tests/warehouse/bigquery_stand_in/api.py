"""BigQuery's REST API, answered in the process. Google's own client runs on top of it."""

import csv
import io
import json
import re
import threading
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import requests

from tests.warehouse.bigquery_stand_in import engine, limits, values
from tests.warehouse.bigquery_stand_in.database import PROJECT, Database, Table
from tests.warehouse.bigquery_stand_in.engine import Refusal
from tests.warehouse.bigquery_stand_in.limits import require

_STATUSES = {"notFound": 404, "duplicate": 409}
_DATASET = r"datasets/(\w+)"
_ROUTES = {
    "GET datasets": "list_datasets",
    "POST datasets": "insert_dataset",
    f"GET {_DATASET}": "get_dataset",
    f"DELETE {_DATASET}": "delete_dataset",
    f"GET {_DATASET}/tables": "list_tables",
    f"GET {_DATASET}/routines": "list_routines",
    f"GET {_DATASET}/tables/([^/]+)": "get_table",
    f"PATCH {_DATASET}/tables/([^/]+)": "patch_table",
    f"DELETE {_DATASET}/tables/([^/]+)": "delete_table",
    f"POST {_DATASET}/tables/([^/]+):getIamPolicy": "get_policy",
    "POST jobs": "insert_job",
    "PUT uploads/(.+)": "upload",
    "GET jobs/(.+)": "get_job",
    "GET queries/(.+)": "get_results",
}
_RESULTS = "_results"  # the hidden dataset of queries' results


class Service:
    """Takes the place of the client's HTTP session."""

    is_mtls = False
    _auth_request = SimpleNamespace(session=SimpleNamespace(close=lambda: None))

    def __init__(self):
        self.database = Database()
        self.calls = []  # the name of each HTTP call's method
        self.jobs = {}
        self.refusals = []  # of jobs
        self.after_job = lambda job: None  # where a test loses an answer
        self._results, self._uploads = {}, {}
        self._lock = threading.RLock()

    def close(self):
        pass

    def queries(self):
        configurations = (job["configuration"] for job in self.jobs.values())
        return [found["query"]["query"] for found in configurations if "query" in found]

    def request(self, method, url, data=None, headers=None, **_):
        address = urlsplit(url)
        path = re.sub(r".*?/projects/[^/]+/", "", unquote(address.path), count=1)
        routes = ((re.fullmatch(p, f"{method} {path}"), name) for p, name in _ROUTES.items())
        found, name = next(((f, n) for f, n in routes if f), (None, None))
        assert found, f"the stand-in has no {method} {path}"
        call = SimpleNamespace(data=data, url=url, headers={}, **dict(parse_qsl(address.query)))
        response = requests.Response()
        with self._lock:
            self.calls.append(name)
            try:
                response.status_code, body = 200, getattr(self, f"_{name}")(call, *found.groups())
            except Refusal as refusal:
                response.status_code = _STATUSES.get(refusal.reason, 400)
                body = {"error": {"message": str(refusal), "errors": [_error(refusal)]}}
        response.headers.update(call.headers)
        response.request = requests.Request(method, url)
        response._content = json.dumps(body).encode()
        return response

    def _list_datasets(self, call):
        return {"datasets": [self._get_dataset(call, name) for name in self.database.datasets]}

    def _insert_dataset(self, call):
        body = json.loads(call.data)
        name = body["datasetReference"]["datasetId"]
        require(name not in self.database.datasets, f"Already Exists: {name}", "duplicate")
        self.database.datasets[name] = body.get("location") or "US"
        return self._get_dataset(call, name)

    def _get_dataset(self, call, name):
        location = self.database.location_of(f"{PROJECT}.{name}")
        return {"datasetReference": {"projectId": PROJECT, "datasetId": name}, "location": location}

    def _delete_dataset(self, call, dataset):
        for name in self._names_in(dataset):
            self.database.put(name, None)
        del self.database.datasets[dataset]
        return {}

    def _names_in(self, dataset):
        self.database.location_of(f"{PROJECT}.{dataset}")
        return sorted(name for name in self.database.tables if name.split(".")[1] == dataset)

    def _list_tables(self, call, dataset):
        tables = (self._get_table(call, *name.split(".")[1:]) for name in self._names_in(dataset))
        return {"tables": [{key: t[key] for key in ("tableReference", "type")} for t in tables]}

    def _list_routines(self, call, dataset):
        return {}

    def _get_table(self, call, dataset, name):
        whole = f"{PROJECT}.{dataset}.{name}"
        table = self._results[name] if dataset == _RESULTS else self.database.table(whole)
        return {
            "tableReference": _reference(whole),
            "type": "VIEW" if table.view else "TABLE",
            "description": table.description or None,
            "schema": _schema(table),
            "numRows": str(len(table.rows)),
        }

    def _patch_table(self, call, dataset, name):
        body, whole = json.loads(call.data), f"{PROJECT}.{dataset}.{name}"
        table = self.database.table(whole)
        if fields := body.get("schema", {}).get("fields"):
            table = replace(
                table, descriptions={f["name"]: f.get("description") or "" for f in fields}
            )
        self.database.put(
            whole, replace(table, description=body.get("description", table.description))
        )
        return self._get_table(call, dataset, name)

    def _delete_table(self, call, dataset, name):
        self.database.table(whole := f"{PROJECT}.{dataset}.{name}")
        self.database.put(whole, None)
        return {}

    def _get_policy(self, call, dataset, name):
        grants = self.database.table(f"{PROJECT}.{dataset}.{name}").grants
        return {"bindings": [{"role": role, "members": [member]} for role, member in grants]}

    def _insert_job(self, call):
        match getattr(call, "uploadType", None):
            case "resumable":
                job = json.loads(call.data)
                self._uploads[job["jobReference"]["jobId"]] = job
                address = call.url.split("/jobs?")[0]
                call.headers["location"] = f"{address}/uploads/{job['jobReference']['jobId']}"
                return {}
            case "multipart":
                boundary = call.data.split(b"\r\n", 1)[0]
                parts = call.data.split(boundary)[1:3]
                job, file = (part.split(b"\r\n\r\n", 1)[1][:-2] for part in parts)
                return self._run(json.loads(job), file)
        return self._run(json.loads(call.data))

    def _upload(self, call, job_id):
        return self._run(self._uploads.pop(job_id), call.data)

    def _run(self, job, file=None):
        reference, configuration = job["jobReference"], job["configuration"]
        job_id = reference["jobId"]
        require(job_id not in self.jobs, f"Already Exists: Job {job_id}", "duplicate")
        limits.check_labels(configuration.get("labels", {}))
        self.jobs[job_id] = job
        job["status"] = {"state": "DONE"}
        try:
            if file is None:
                self._query(job)
            else:
                self._load(configuration["load"], file, reference.get("location"))
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            if configuration.get("dryRun"):
                raise
            job["status"] |= {"errorResult": _error(refusal), "errors": [_error(refusal)]}
        self.after_job(job)
        return job

    def _query(self, job):
        reference, query = job["jobReference"], job["configuration"]["query"]
        before, is_dry = self.database.tables, job["configuration"].get("dryRun")
        outcome = self.database.run(query["query"], reference.get("location"), is_dry)
        if outcome.n_bytes > int(query.get("maximumBytesBilled", outcome.n_bytes)):
            self.database.tables = before
            raise Refusal("Query exceeded limit for bytes billed", "bytesBilledLimitExceeded")
        name = reference["jobId"]
        self._results[name] = outcome.result
        query["destinationTable"] = _reference(outcome.target or f"{PROJECT}.{_RESULTS}.{name}")
        counts = {"totalBytesProcessed": outcome.n_bytes, "totalBytesBilled": outcome.n_bytes}
        counts["numDmlAffectedRows"] = outcome.n_changed
        statistics = {key: str(count) for key, count in counts.items() if count is not None}
        statistics["statementType"] = outcome.statement_type
        if is_dry and outcome.result:
            statistics["schema"] = _schema(outcome.result)
        job["statistics"] = {"query": statistics}

    def _load(self, load, file, location):
        name = "{projectId}.{datasetId}.{tableId}".format(**load["destinationTable"])
        own = self.database.location_of(name)
        require((location or own).lower() == own.lower(), "Not found: Dataset", "notFound")
        fields = load.get("schema", {}).get("fields", [])
        columns = {field["name"]: values.type_of_field(field) for field in fields}
        if load.get("sourceFormat") == "PARQUET":
            columns, rows = _read_parquet(file, columns, load.get("parquetOptions", {}))
        else:
            lines = list(csv.reader(io.StringIO(file.decode())))[int(load["skipLeadingRows"]) :]
            rows = [map(values.from_csv, line, columns.values()) for line in lines]
        rows = [engine.row_of(map(values.to_value, row, columns.values())) for row in rows]
        old = self.database.tables.get(name)
        require(not (old and old.view), f"{name} is not allowed for this operation", "invalid")
        if old and load.get("writeDisposition") != "WRITE_TRUNCATE":
            require(old.columns == columns, "Provided Schema does not match Table", "invalid")
            rows = old.rows + rows
        described = {field["name"]: field.get("description") or "" for field in fields}
        self.database.clock += 1
        self.database.put(
            name, replace(old or Table({}), columns=columns, rows=rows, descriptions=described)
        )

    def _get_job(self, call, job_id):
        require(job_id in self.jobs, f"Not found: Job {job_id}", "notFound")
        return self.jobs[job_id]

    def _get_results(self, call, job_id):
        job = self._get_job(call, job_id)
        if error := job["status"].get("errorResult"):
            raise Refusal(error["message"], error["reason"])
        answer = {"jobReference": job["jobReference"], "jobComplete": True}
        answer |= job["statistics"]["query"]
        if result := self._results[job_id]:
            answer |= {"schema": _schema(result), "totalRows": str(len(result.rows))}
            if getattr(call, "maxResults", None) != "0":
                answer["rows"] = [{"f": [*map(values.to_cell, row.cell)]} for row in result.rows]
        return answer


def _read_parquet(file, declared, options):
    rows = pq.read_table(pa.BufferReader(file))
    infers_lists = options.get("enableListInference")
    inferred = {f.name: values.type_of_parquet(f.type, infers_lists) for f in rows.schema}
    for name, kind in declared.items():
        was, wanted = values.name_of(inferred[name]), values.name_of(kind)
        fits = was == wanted or (was, wanted) in (
            ("TIMESTAMP", "DATETIME"),
            ("NUMERIC", "BIGNUMERIC"),
        )
        require(fits, f"Field {name} has changed type from {wanted} to {was}", "invalid")
    columns = declared or inferred
    cells = (
        rows[name].cast(pa.int64()) if values.name_of(kind) == "INT64" else rows[name]
        for name, kind in columns.items()
    )
    return columns, zip(*(column.to_pylist() for column in cells), strict=True)


def _error(refusal):
    return {"reason": refusal.reason, "message": str(refusal)}


def _reference(name):
    return dict(zip(("projectId", "datasetId", "tableId"), name.split("."), strict=True))


def _schema(table):
    fields = [values.field_of(name, kind) for name, kind in table.columns.items()]
    for field in fields:
        field["description"] = table.descriptions.get(field["name"]) or None
        field |= {"policyTags": {"names": ["private"]}} if field["name"] in table.tagged else {}
    return {"fields": fields}
