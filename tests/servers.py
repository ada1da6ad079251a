"""A Postgres server and a Spark cluster of the tests' own, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

# No result may depend on the session's zone, so neither server is on UTC.
SERVER_ZONE = "America/Los_Angeles"


@pytest.fixture(scope="session")
def postgres():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = Path(initdb).resolve().parent
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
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
def spark(tmp_path_factory):
    """Two executors, each a process of its own."""
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.session.timeZone": SERVER_ZONE,
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": folder / "tables",
        "spark.driver.extraJavaOptions": f"-Dderby.system.home={folder} -XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        # The data is small, so compiling each query would take longer than running it.
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    }
    (folder / "spark-defaults.conf").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
    # Workers write beneath Spark's home, so they get one that only points at the installed files.
    (folder / "home").mkdir()
    for part in Path(find_spec("pyspark").origin).parent.iterdir():
        (folder / "home" / part.name).symlink_to(part)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_CONF_DIR", str(folder))
        patch.setenv("SPARK_HOME", str(folder / "home"))
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        yield "spark"
        from pyspark.sql import SparkSession

        if session := SparkSession.getActiveSession():
            session.stop()
