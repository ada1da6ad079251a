models:
  - name: int_liftmart__centres
    description: The mean and the range of each number in each experiment.
  - name: int_liftmart__covariates
    description: One row per experiment, metric and covariate or segment, with the numbered slot that it takes.
  - name: int_liftmart__analyses
    description: One row per experiment and listed metric, with its centre and its slots.
  - name: int_liftmart__observations
    description: One row per experiment, listed metric and profile, with its covariates in their slots.
  - name: int_liftmart__profile_groups
    description: Means and covariances over the profiles that agree on all that is not a number.
  - name: int_liftmart__slices
    description: Each group of profiles, once for each row of experiment_moments that it is part of.
  - name: int_liftmart__cell_units
    description: The randomised units behind each row of experiment_moments, with their weights.
  - name: int_liftmart__level_moments
    description: The sums that give each level of a category its mean and its covariances.
  - name: int_liftmart__event_values
    description: One row per event that counts towards a quantile of events, and per experiment and metric that it counts in.
  - name: int_liftmart__unit_bins
    description: For quantile metrics, what each randomised unit has in each of up to 10,000 bins of values.
  - name: int_liftmart__distributions
    description: The same summed over units, which gives a quantile and its error.
  - name: int_liftmart__units
    description: Each randomised unit's outcome, for the exact tests of small experiments.
