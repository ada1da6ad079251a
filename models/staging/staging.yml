models:
  - name: stg_liftmart__experiments
    description: One row per experiment in the var.
  - name: stg_liftmart__logs
    description: One row per log in the var.
  - name: stg_liftmart__ledger
    description: Every ledger row, with ids as text, times in UTC and typed attributes.
  - name: stg_liftmart__profiles
    description: One row per profile and version of its attributes.
  - name: stg_liftmart__parsed_events
    description: Every row of the logs that came from text files, with an input column for each metric.
  - name: stg_liftmart__readers
    description: What reads each log's rows, with its input column and its windows. An `only` has no window.
