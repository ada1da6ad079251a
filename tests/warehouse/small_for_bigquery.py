"""The parity project with a twentieth of its profiles, since ZetaSQL's evaluator is slow."""

import yaml

from tests.warehouse import awkward

_KEPT = "(profile_id::int < 12 or profile_id::int between 48 and 83)"


def write(project):
    awkward.write(project)
    for file in [*project.folder.glob("*.csv"), *project.folder.glob("*.parquet")]:
        whole = file.rename(file.with_stem("whole"))
        rows = f"read_csv('{whole}', all_varchar = true)" if file.suffix == ".csv" else f"'{whole}'"
        thinned = "event_id % 4 < 2" if file.name.startswith("views") else "true"
        project.derive(file.name, f"from {rows} where {_KEPT} and {thinned}")
        whole.unlink()
    config = yaml.safe_load(project.config.read_text("utf-8"))
    config["ledger"]["max_bad_rows"] = 0.1
    config["logs"]["views"]["expectations"][-1]["min_value"] = 100
    return project.configure(config)
