models:
  - name: int_liftmart__events
    description: Each visible event once, for studies that count a log.
  - name: int_liftmart__impact_values
    description: One row per impact study, series and period.
  - name: int_liftmart__observational_units
    description: One row per unit of each observational study, and of the population that it scores.
  - name: int_liftmart__selection_values
    description: One row per selection-bias study, person and auxiliary or outcome.
  - name: int_liftmart__selection_columns
    description: What each of those columns holds.
  - name: int_liftmart__selection_moments
    description: Sums of products of each pair of terms, over each outcome's sample and over the population.
  - name: int_liftmart__selection_answers
    description: Rows of each outcome's sample, for the probit fit and for judging the proxy out of sample.
