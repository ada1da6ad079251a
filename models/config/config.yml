models:
  - name: cfg_liftmart__experiments
    description: One row per experiment in the var.
  - name: cfg_liftmart__experiment_entries
    description: One row per entry in an experiment's lists, such as its primary metrics or its covariates.
  - name: cfg_liftmart__metric_columns
    description: One row per metric column of experiment_profiles and basis, which is an attribute or an input in a window.
  - name: cfg_liftmart__logs
    description: One row per log in the var. Events carry its number, which sorts and joins faster than its name.
  - name: cfg_liftmart__outages
    description: One row per declared outage.
  - name: cfg_liftmart__readers
    description: One row per place in the config that reads a log, with its input.
  - name: int_liftmart__experiment_columns
    description: The same for each experiment, with the columns that it measures.
  - name: int_liftmart__experiment_windows
    description: One row per experiment and window that it needs.
