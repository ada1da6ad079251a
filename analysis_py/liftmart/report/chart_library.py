"""Vega-Lite as one script. Bundling takes seconds, so it starts early and its result is kept."""

import functools
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

_SCRIPT = """
import sys, vl_convert
sys.stdout.buffer.write(vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;").encode())
"""


def start_bundling(cache: Path) -> Future[str]:
    pool = ThreadPoolExecutor(1)
    future = pool.submit(_kept, cache / f"vega-{version('vl-convert-python')}.js")
    pool.shutdown(wait=False)
    return future


def _kept(file: Path) -> str:
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        file.with_suffix(".partial").write_bytes(_bundled())
        file.with_suffix(".partial").replace(file)
    return file.read_text("utf-8")


@functools.cache
def _bundled() -> bytes:
    """In another process, because the bundler holds the interpreter's lock."""
    done = subprocess.run([sys.executable, "-P", "-c", _SCRIPT], capture_output=True)
    if done.returncode:
        raise OSError(
            0, f"the chart library failed to load ({done.stderr.decode()[-200:].strip()})"
        )
    return done.stdout
