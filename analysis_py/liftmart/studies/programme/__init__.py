"""What the experiments say together. Every run works it out anew, from their results alone."""

from liftmart.studies.programme import holdouts, launches, worth
from liftmart.studies.programme.inputs import Programme
from liftmart.studies.programme.shrinking import shrink
from liftmart.warehouse import Row


def programme_rows(programme: Programme) -> dict[str, list[Row]]:
    priors = shrink(programme)
    fates = {name: launches.fate_of(programme, name) for name in programme.config.experiments}
    covered = list(holdouts.compared(programme, fates))
    launch_worth = list(worth.launch_rows(programme, fates))
    marts = {
        "lift_priors": priors,
        "holdout_results": [row for own in covered for row in own.result_rows()],
        "holdout_launches": [row for own in covered for row in own.launch_rows()],
        "programme_experiments": [vars(fate) for fate in fates.values()],
        "programme_quarters": list(launches.quarter_rows(fates.values())),
        "launch_worth": launch_worth,
        "programme_worth": list(worth.quarter_rows(launch_worth, fates.values())),
    }
    results = [row for rows in programme.results_of.values() for row in rows]
    return {"experiment_results": results} | {
        mart: [row | {"row_order": number} for number, row in enumerate(rows, start=1)]
        for mart, rows in marts.items()
    }
