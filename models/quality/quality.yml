models:
  - name: int_liftmart__ledger_quality
    description: Ledger rows, and those with empty keys, per experiment and variant.
  - name: int_liftmart__profiles_quality
    description: One row of counts on the profiles source.
  - name: int_liftmart__source_ids
    description: The profile ids of each log and of profiles, in a loose spelling too, and whether the ledger has them.
  - name: int_liftmart__id_matches
    description: How each experiment's ids meet each source's, per shape of id.
  - name: int_liftmart__event_lags
    description: Recently assigned profiles that have an event in each quarter of an hour around their assignment.
  - name: int_liftmart__windows_in_use
    description: The stretches of each log that some profile's window covers.
  - name: int_liftmart__crossovers
    description: One row per experiment whose profiles were given another variant after ends, while their windows were open.
