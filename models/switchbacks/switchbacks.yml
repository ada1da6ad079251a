models:
  - name: int_liftmart__switchback_periods
    description: For each ledger row of a switchback, the period that it belongs to, and whether another variant cut that short.
  - name: int_liftmart__switchback_events
    description: The events of each place, under the id of the period whose window they fell in.
  - name: int_liftmart__switchback_outcomes
    description: One row per switchback, metric, place and period, which its estimates and its checks come from.
  - name: int_liftmart__rehearsal_periods
    description: The made-up periods on which `liftmart aa` and `liftmart power` try a switchback.
