"""Bundles Vega-Lite into the package when it is built, so that a report needs no network."""

from pathlib import Path
from typing import Any

import vl_convert
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLE = "analysis_py/liftmart/report/vega.js"


class ChartLibrary(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        script = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
        (Path(self.root) / BUNDLE).write_text(script, "utf-8")
        build_data["artifacts"].append(BUNDLE)
