models:
  - name: int_liftmart__assignments
    description: One row per experiment and profile in its enrolment period, with attributes and a status.
  - name: int_liftmart__triggers
    description: The first trigger of each assignment that has one.
  - name: int_liftmart__enrolled
    description: The assignments, each with its cluster, stratum, phase, trigger and final status.
  - name: int_liftmart__cohort
    description: The assignments that are analysed.
  - name: int_liftmart__windows
    description: One row per experiment and profile, with each window's bounds and whether it is complete.
  - name: int_liftmart__activity
    description: Each metric's aggregate. One row per experiment and profile that has an event in a window.
  - name: int_liftmart__units
    description: Each metric's terms for each randomised unit. It is read only for exact tests and rehearsals.
  - name: int_liftmart__distributions
    description: Counts by value for quantile metrics. Above 10,000 values, neighbours share a row.
  - name: int_liftmart__rehearsal_ledger
    description: A made-up enrolment of a log's recent profiles, for planning before there is a ledger.
