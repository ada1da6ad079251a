models:
  - name: int_liftmart__followed_parts
    description: One row per experiment and metric that it follows by day, or part of one, with the stretch in which it is known.
  - name: int_liftmart__period_sums
    description: Sums over the profiles of an arm or a cluster, for each day and each week after their assignment.
  - name: int_liftmart__period_moments
    description: The same over randomised units, which effect_by_day and the novelty check come from.
