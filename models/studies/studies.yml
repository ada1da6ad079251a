models:
  - name: int_liftmart__selection_moments
    description: >-
      Sums of products of the terms, for each selection-bias study: one row for each outcome's
      sample, and one with no outcome for the population.
  - name: int_liftmart__selection_answers
    description: Rows of each outcome's sample, for the probit fit and for judging the proxy out of sample.
