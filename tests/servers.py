"""A Postgres server and a Spark server of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.warehouse.databricks_stand_in import standing_in

# No result may depend on the session's zone, so neither server is on UTC.
SERVER_ZONE = "America/Los_Angeles"
_CONNECT_SERVER = "org.apache.spark.sql.connect.service.SparkConnectServer"


@pytest.fixture(scope="session")
def postgres():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = Path(initdb).resolve().parent
    port = _free_port()
    # The server refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -F -c timezone={SERVER_ZONE}"
        call("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", options)
        for name, value in {"HOST": "127.0.0.1", "PORT": port, "USER": "postgres"}.items():
            patch.setenv(f"PG{name}", str(value))
        patch.setenv("PGDATABASE", "postgres")
        try:
            yield "postgres"
        finally:
            call("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(scope="session")
def spark_server(tmp_path_factory):
    """The address of a Spark Connect server, whose clients have no JVM and no sparkContext."""
    folder, port = tmp_path_factory.mktemp("spark"), _free_port()
    settings = {
        "spark.master": "local[2]",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC",
        "spark.log.level": "ERROR",
        "spark.ui.enabled": "false",
        "spark.sql.catalogImplementation": "hive",
        "spark.sql.session.timeZone": SERVER_ZONE,
        "spark.sql.shuffle.partitions": "2",
        # The data is small, so compiling each query would take longer than running it.
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        # So would planning it again after each stage, and writing out its plan.
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.ui.explainMode": "simple",
        "spark.sql.maxPlanStringLength": "1000",
    }
    (folder / "spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
    home = Path(find_spec("pyspark").origin).parent
    own = {"SPARK_HOME": str(home), "SPARK_CONF_DIR": str(folder), "SPARK_LOCAL_IP": "127.0.0.1"}
    command = [home / "bin/spark-submit", "--class", _CONNECT_SERVER]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            command, cwd=folder, env=os.environ | own, stdout=log, stderr=log
        ) as server,
    ):
        try:
            while not _is_listening(port):
                assert server.poll() is None, (folder / "log").read_text()
                time.sleep(0.5)
            yield f"sc://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def spark(spark_server):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_REMOTE", spark_server)
        session = SparkSession.builder.getOrCreate()
        yield "spark"
        session.stop()


@pytest.fixture
def databricks(spark_server):
    with standing_in(spark_server) as traffic:
        yield traffic


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
