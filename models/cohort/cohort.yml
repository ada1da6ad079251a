models:
  - name: int_liftmart__entries
    description: The ledger rows that fall within their experiment's dates.
  - name: int_liftmart__repeated_entries
    description: The entries of profiles that have several, ranked so that the first stands.
  - name: int_liftmart__earlier_entries
    description: Each profile's first assignment before its experiment's start, as after a restart.
  - name: int_liftmart__fingerprints
    description: >-
      One row per experiment, with a digest of all that bears on its rows, and whether the last run had the
      same.
  - name: int_liftmart__experiments_to_build
    description: The experiments whose last rows can't be reused. Later models join this, and hold no others.
  - name: int_liftmart__assignments
    description: One row per experiment and profile, with its attributes as they stood at assignment.
  - name: int_liftmart__events_in_reach
    description: Each event once, from the stretch of time that the experiments to build can use.
  - name: int_liftmart__triggers
    description: When each assignment first reached its experiment's trigger.
  - name: int_liftmart__designs
    description: Each assignment with its cluster, its stratum and its trigger.
  - name: int_liftmart__clusters
    description: One row per experiment and randomised cluster.
  - name: int_liftmart__enrolled
    description: Each assignment with its phase and its final status.
  - name: int_liftmart__cohort
    description: The assignments that are analysed.
  - name: int_liftmart__anchors
    description: For each analysed profile and log, the times from which its outcomes and its pasts are measured.
  - name: int_liftmart__cut_windows
    description: One row per experiment and window that ends at the same time for every profile.
  - name: int_liftmart__window_bounds
    description: When each window of each analysed profile opens and closes.
  - name: int_liftmart__rehearsal_ledger
    description: The made-up assignments of `liftmart aa` and `liftmart power`.
  - name: int_liftmart__conflicts
    description: One row per experiment and variant, with its profiles that are also in another variant, or whose cluster is.
