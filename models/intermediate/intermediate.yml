models:
  - name: int_liftmart__entries
    description: The ledger's rows that fall in their experiment's enrolment period, and by as_of.
  - name: int_liftmart__repeated_entries
    description: The entries of profiles that have several in one experiment. The one of rank 1 stands.
  - name: int_liftmart__fingerprints
    description: One row per experiment, with a digest of all that its rows depend on, and whether that is as it was.
  - name: int_liftmart__assignments
    description: One row per experiment and profile in its enrolment period, with attributes and a status.
  - name: int_liftmart__triggers
    description: The first trigger of each assignment that has one.
  - name: int_liftmart__enrolled
    description: The assignments, each with its cluster, stratum, phase, trigger and final status.
  - name: int_liftmart__cohort
    description: The assignments that are analysed.
  - name: int_liftmart__windows
    description: The cohort, with each window's bounds and whether it is complete.
  - name: int_liftmart__activity
    description: Each metric's aggregate. One row per assignment that has an event in a window.
  - name: int_liftmart__units
    description: Each metric's terms for each randomised unit. It is read only for exact tests and rehearsals.
  - name: int_liftmart__distributions
    description: Counts by value for quantile metrics. Above 10,000 values, neighbours share a row.
  - name: int_liftmart__rehearsal_ledger
    description: A made-up enrolment of a log's recent profiles, for planning before there is a ledger.
  - name: int_liftmart__ledger_strays
    description: One row per experiment, with the times between which its ledger rows are believed, and the strays outside them.
  - name: int_liftmart__earlier_entries
    description: The first ledger row of each profile that was given a variant before its experiment's starts.
  - name: int_liftmart__unknown_attributes
    description: For each experiment and attribute of an undated profiles table, how many profiles lack it.
  - name: int_liftmart__kept_values
    description: The published values of windows whose events have since expired from their log.
