"""liftmart.yml, read and checked."""

from liftmart.config.experiments import Experiment
from liftmart.config.metrics import Metric
from liftmart.config.project import Config, Key, place_of
from liftmart.config.reader import read_config
from liftmart.config.sources import Log, Source, Stretch

__all__ = [
    "Config",
    "Experiment",
    "Key",
    "Log",
    "Metric",
    "Source",
    "Stretch",
    "place_of",
    "read_config",
]
