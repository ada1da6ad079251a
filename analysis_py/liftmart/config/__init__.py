"""liftmart.yml, read and checked."""

from liftmart.config.project import Config, Experiment, Metric
from liftmart.config.reader import read_config
from liftmart.config.sources import Log, Source, Stretch

__all__ = ["Config", "Experiment", "Log", "Metric", "Source", "Stretch", "read_config"]
