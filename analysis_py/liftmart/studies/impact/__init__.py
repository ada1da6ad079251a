"""An impact study: a launch that reached everyone in some series, against their course without it."""

from liftmart.studies.impact import section
from liftmart.studies.kind import Built, StudyKind
from liftmart.warehouse import Rows


def analyse(built: Built, name: str) -> dict[str, Rows]:
    # Every run imports this module, and only one with such a study should pay for LAPACK.
    from liftmart.studies.impact.geo_rows import geo_rows
    from liftmart.studies.impact.inputs import lay_out
    from liftmart.studies.impact.rows import impact_rows
    from liftmart.studies.impact.values import read_values

    config, study = built.config, built.config.impacts[name]
    place = f"impacts.{name} ({study.data.origin if study.data else f'logs.{study.log}'})"
    inputs = lay_out(place, study, read_values(place, name, study, built.warehouse), config.zone)
    if study.is_geo_test:
        return geo_rows(study, inputs, config.alpha)
    return impact_rows(place, study, inputs, config.alpha)


KIND = StudyKind(section.READS, "impact_history", analyse, section, is_optional=True)
