import gc
import os
import re
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

# Workers share the cores, and threads that spin while they wait would slow them all.
for variable in "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS":
    os.environ.setdefault(variable, "1")

import pytest  # noqa: E402
from dbt.clients.jinja import MacroGenerator  # noqa: E402
from dbt.context.macros import MacroNamespace  # noqa: E402
from dbt.contracts.graph.manifest import Manifest  # noqa: E402
from dbt.parser.manifest import extended_mashumaro_encoder, extended_mashumuro_decoder  # noqa: E402
from dbt_common.behavior_flags import BehaviorFlagRendered  # noqa: E402
from dbt_common.clients.jinja import MacroFuzzEnvironment  # noqa: E402
from dbt_common.events.base_types import BaseEvent  # noqa: E402
from dbt_common.events.event_manager import EventManager  # noqa: E402
from dbt_common.tests import enable_test_caching  # noqa: E402

from liftmart.config.project import STUDY_KINDS  # noqa: E402
from liftmart.dbt.project import OWN_PROJECT  # noqa: E402
from liftmart.dbt.runner import Dbt  # noqa: E402
from tests.project import Project  # noqa: E402
from tests.servers import databricks, postgres, spark, spark_server  # noqa: E402, F401
from tests.warehouse.snowflake_stand_in import snowflake  # noqa: E402, F401

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# Most of a small run is dbt parsing the same macros again.
enable_test_caching()
gc.set_threshold(200_000)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """A worker takes a whole group of tests. The longest groups go first, and quick ones fill the gaps."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group_of(item)))
        if _group_of(item) == "spark":
            item.add_marker(pytest.mark.allow_hosts(["127.0.0.1"]))
    result = yield
    on_servers, slow = (
        {_group_of(item) for item in items if item.get_closest_marker(marker)}
        for marker in ("servers", "slow")
    )
    run_dbt = (
        "runs/",
        "marts/",
        "metrics/",
        "guard/",
        "test_cli",
        "report/",
        "planning/",
        "studies/",
    )

    def rank(item):
        group = _group_of(item)
        reasons = group == "spark", group in on_servers, group in slow
        return [*reasons, *(part in group for part in run_dbt), True].index(True)

    items.sort(key=rank)
    return result


def _group_of(item):
    """A file's tests share what it builds, and the tests on Spark share one cluster."""
    words = " ".join([item.nodeid, *item.fixturenames])
    if item.get_closest_marker("servers") and re.search("spark|databricks", words):
        return "spark"
    return item.nodeid.split("::")[0]


@pytest.fixture(scope="session", autouse=True)
def parse_once():
    """Each test has a new folder, and so none of the cache that spares a user's later runs."""
    invoke, parsed = Dbt._invoke, {}

    def remembering(dbt, arguments, var):
        project = dbt._project
        if arguments != ["parse"] or project.folder != OWN_PROJECT:
            return invoke(dbt, arguments, var)
        # The graph depends on which kinds of log and study there are, and not on their names.
        named = "logs", *STUDY_KINDS
        kinds = {k: sorted(set(map(repr, v.values()))) if k in named else v for k, v in var.items()}
        key = repr([project.target, project.schema, kinds])
        if key not in parsed:
            parsed[key] = invoke(dbt, arguments, var).result.to_msgpack(extended_mashumaro_encoder)
            gc.freeze()
        manifest = Manifest.from_msgpack(parsed[key], extended_mashumuro_decoder)
        manifest.build_flat_graph()
        return SimpleNamespace(result=manifest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Dbt, "_invoke", remembering)
        yield


@pytest.fixture(scope="session", autouse=True)
def spare_dbt_repeated_work():
    """It compiles each model's Jinja in every run, searches anew for each macro, and builds events that no log keeps."""
    compile_source, compiled = MacroFuzzEnvironment.compile, {}
    build_event, fire_event = BaseEvent.__init__, EventManager.fire_event

    def remembering(environment, source):
        if (key := (type(environment), source)) not in compiled:
            compiled[key] = compile_source(environment, source)
        return compiled[key]

    def find_macro(namespace, name):
        if "found" not in vars(namespace):
            namespace.found = {
                k: v for part in [*namespace._search_order()][::-1] for k, v in part.items()
            }
        return namespace.found[name]

    def build_unless_debug(event, *arguments, **fields):
        if event.level_tag() != "debug":
            build_event(event, *arguments, **fields)

    def fire_unless_debug(manager, event, *arguments, **options):
        if event.level_tag() != "debug":
            fire_event(manager, event, *arguments, **options)

    def bind_macro(bound, macro, context=None, node=None, stack=None):
        bound.macro, bound.context, bound.node, bound.stack = macro, context, node, stack

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(MacroFuzzEnvironment, "compile", remembering)
        patch.setattr(BaseEvent, "__init__", build_unless_debug)
        patch.setattr(EventManager, "fire_event", fire_unless_debug)
        if version("dbt-core").startswith("1.11."):  # 1.12 binds only the macros that are called
            patch.setattr(MacroNamespace, "__getitem__", find_macro)
            patch.setattr(MacroGenerator, "__init__", bind_macro)
        # It searches every loaded module for each frame of the stack, which in a worker takes seconds.
        patch.setattr(BehaviorFlagRendered, "_default_source", staticmethod(lambda: "dbt"))
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    if not SHARED_DATA.exists():
        pytest.skip("the public data sets are not beside this clone")
    return SHARED_DATA
