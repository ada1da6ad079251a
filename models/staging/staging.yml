models:
  - name: stg_liftmart__ledger
    description: Every ledger row, with ids as text, times in UTC and typed attributes.
  - name: stg_liftmart__profiles
    description: One row per profile and version of its attributes.
