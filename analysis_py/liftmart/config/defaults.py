"""Settings that every experiment has, unless it states its own."""

from typing import Annotated, Any

from pydantic import create_model

from liftmart.config.experiments import Experiment
from liftmart.config.periods import as_list
from liftmart.config.values import Section

_ROLE_KEYS = "primary", "guardrails", "secondary"
_OPTIONAL: dict[str, Any] = {
    key: (Annotated[field.annotation, *field.metadata, key] | None, None)
    for key, field in Experiment.model_fields.items()
}
Defaults = create_model("Defaults", __base__=Section, **_OPTIONAL)


def with_defaults(experiment: object, defaults: object) -> object:
    """Of both as they are written. A metric that has a role already does not take a default one."""
    if not (isinstance(experiment, dict | None) and isinstance(defaults, dict)):
        return experiment
    own = {key: value for key, value in (experiment or {}).items() if value is not None}
    known = {key: value for key, value in defaults.items() if key in Experiment.model_fields}
    merged, taken = known | own, list[object]()
    for key in sorted(_ROLE_KEYS, key=lambda key: key not in own):
        if isinstance(names := as_list(merged.get(key)), list):
            merged[key] = names if key in own else [name for name in names if name not in taken]
            taken += names
    return merged
