models:
  - name: int_liftmart__ledger_quality
    description: Ledger rows, and those with empty keys, per experiment and variant.
  - name: int_liftmart__profiles_quality
    description: One row of counts on the profiles source.
  - name: int_liftmart__id_overlap
    description: One row per source, on how its profile ids meet the ledger's.
  - name: int_liftmart__windows_in_use
    description: The stretches of each log that some profile's window covers.
