models:
  - name: experiment_profiles
    description: >-
      One row per experiment and analysed profile. Each metric, each pre_ covariate and each
      attribute has a column too. A metric is 0 only where its window is complete, and else NULL.
    columns:
      - &experiment_id {name: experiment_id, description: The experiment's name in the config.}
      - {name: profile_id, description: "The profile's id as text, or its row in a ledger that has no ids."}
      - &variant {name: variant, description: The variant that was assigned.}
      - {name: assigned_at, description: "The first assignment, in UTC."}

  - name: metric_coverage
    description: >-
      Accounts for every profile. One row per experiment, metric and variant, in which
      n_complete, n_immature, n_log_gap and n_missing add up to n_assigned.
    columns:
      - *experiment_id
      - {name: metric, description: The metric's name in the config.}
      - *variant
      - {name: n_assigned, description: Profiles in experiment_profiles.}
      - {name: n_complete, description: Those whose outcome is known.}
      - {name: n_immature, description: Those whose window ends after the log's complete span or after as_of.}
      - {name: n_log_gap, description: "Those whose window opens before that span, touches an outage, or crosses stopped."}
      - {name: n_missing, description: Those with an empty or NA cell under a column metric.}
      - {name: n_cut_short, description: "Among the unknown, those whose window crosses stopped."}
      - {name: n_waiting, description: "Among the immature, those that a later run may complete."}

  - name: experiment_enrolment
    description: Who was counted and who was not. One row per experiment, variant, day and status.
    columns:
      - *experiment_id
      - {name: variant, description: The variant that was assigned. NULL for conflicts and the unassigned.}
      - {name: assigned_on, description: The local day of the first assignment.}
      - name: status
        description: >-
          analysed, after_stop (assigned once the variants were withdrawn), conflict (in two variants),
          excluded (by where), undecided (where was NULL), or unassigned.
      - {name: n_profiles, description: Profiles with that status.}
      - {name: n_repeated_rows, description: Their ledger rows with a variant beyond the first.}
      - {name: n_unassigned_rows, description: Their ledger rows with no variant.}

  - name: experiment_moments
    description: All that the estimators read. One row per experiment, listed metric and variant.
    columns:
      - *experiment_id
      - {name: metric, description: "The outcome. NULL on the row that holds only covariates, over every profile."}
      - *variant
      - {name: "n", description: Profiles whose outcome is known.}
      - {name: terms, description: "The outcome, then each number that the covariates make."}
      - {name: covariates, description: The covariate that each term comes from.}
      - {name: means, description: Each term's mean.}
      - {name: covariances, description: "The lower triangle of the terms' covariance matrix, row by row, divided by n."}
      - {name: third_moment, description: The outcome's mean cubed deviation.}
      - {name: lowest, description: The lowest outcome.}
      - {name: highest, description: The highest outcome.}
      - {name: n_zero, description: Outcomes that are 0.}
      - {name: n_one, description: Outcomes that are 1.}
      - {name: n_at_floor, description: Outcomes equal to the lowest in any variant.}
      - {name: n_at_ceiling, description: Outcomes equal to the highest in any variant.}
