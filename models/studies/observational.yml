models:
  - name: int_liftmart__observational_units
    description: >-
      One row per observational study, side (its data, or a population to score) and unit. `kinds`
      has a letter for each covariate: categories are in `labels`, and the rest in `numbers`.
