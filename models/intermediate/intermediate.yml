models:
  - name: int_liftmart__assignments
    description: One row per experiment and profile in its enrolment period, with attributes and a status.
  - name: int_liftmart__cohort
    description: The assignments that are analysed.
  - name: int_liftmart__windows
    description: One row per experiment and profile, with each window's bounds and whether it is complete.
  - name: int_liftmart__activity
    description: Each metric's aggregate. One row per experiment and profile that has an event in a window.
