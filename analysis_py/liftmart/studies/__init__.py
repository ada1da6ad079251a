"""Each kind of study has a folder: it reads models, calls `stats`, returns rows, and shows them."""

from liftmart.studies import experiment, impact, observational, selection

# By the name that analysis_status gives each.
KINDS = {
    "experiment": experiment.KIND,
    "selection_bias": selection.KIND,
    "observational": observational.KIND,
    "impacts": impact.KIND,
}
SECTIONS = {name: kind.section for name, kind in KINDS.items()}
