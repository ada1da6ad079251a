"""The small tables that each step of a run reads, so that a server can send them in one reply."""

from liftmart.studies import KINDS

AT_THE_START = (
    *("liftmart_format", "liftmart_project", "liftmart_digests", "liftmart_inputs"),
    *("log_reads", "liftmart_outbox", "analysis_status", "run_history", "decision_history"),
    *("validation_results", "experiment_attrition", "metric_coverage", "experiment_enrolment"),
    *("experiment_results", "experiment_recommendations", "results_so_far"),
)
FOR_THE_GUARD = (
    "cfg_liftmart__readers",
    *(
        f"int_liftmart__{name}"
        for name in (
            *("ledger_quality", "ledger_strays", "profiles_quality", "link_quality"),
            *("id_matches", "event_lags", "timeless_events", "input_counts"),
            *("log_spans", "log_quality", "log_strays", "log_volume", "windows_in_use"),
            *("experiment_columns", "experiments_to_build", "fingerprints"),
        )
    ),
)
FOR_THE_RESULTS = (
    *("metric_coverage", "experiment_enrolment", "int_liftmart__column_descriptions"),
    *("int_liftmart__selection_columns", "int_liftmart__selection_moments"),
)


def marts_of(kinds: set[str]) -> list[str]:
    """Those of these kinds of study that Python writes."""
    return [mart for kind in sorted(kinds) for mart in KINDS[kind].marts]
