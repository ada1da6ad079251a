models:
  - name: experiment_profiles
    data_tests: [unique_key: {arguments: {columns: [experiment_id, profile_id]}}]
    description: >-
      One row per experiment and analysed profile. Each metric, each pre_ covariate and each
      attribute has a column too. A metric is 0 only where its window is complete, and else NULL.
      It is also NULL in an experiment that does not use it.
    columns:
      - &experiment_id {name: experiment_id, description: The experiment's name in the config.}
      - {name: profile_id, description: "The profile's id as text, or its row in a ledger that has no ids. In a switchback, a place and its period's start in UTC."}
      - &variant {name: variant, description: The variant that was assigned.}
      - {name: assigned_at, description: "The first assignment, in UTC."}
      - {name: triggered_at, description: When it first reached the trigger. NULL in an experiment that has none.}
      - {name: first_exposed_at, description: "When its unit first met the experiment, which is where its pasts end."}

  - name: profile_windows
    data_tests: [unique_key: {arguments: {columns: [experiment_id, profile_id, window_name]}}]
    description: Why an outcome or a past is known or not. One row per experiment, analysed profile and window.
    columns:
      - *experiment_id
      - {name: profile_id, description: As in experiment_profiles.}
      - *variant
      - &log_name {name: log_name, description: The log's name in the config.}
      - {name: window_name, description: "The log, and the window's bounds from the assignment. Metrics with the same bounds share one."}
      - {name: window_from, description: "Its first moment, in UTC."}
      - {name: window_until, description: "Its end, exclusive."}
      - {name: status, description: "complete, immature or log_gap. Only in a complete window do no events mean zero."}
      - name: reason
        description: "NULL if it is complete, or else not_yet_complete, crosses_stopped, opens_after_the_end, outage, expired or before_the_log."
      - {name: is_cut_short, description: Whether it crosses stopped or opens after the experiment's end.}
      - {name: is_masked, description: Whether it has masked hours.}
      - {name: is_open, description: "Whether it has opened and is not complete, so that what it holds by now counts in results_so_far."}

  - name: metric_coverage
    data_tests: [unique_key: {arguments: {columns: [experiment_id, metric, variant]}}]
    description: >-
      Accounts for every profile. One row per experiment, metric that it uses and variant, in which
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
      - {name: n_masked, description: "Among the complete, those whose window has masked hours."}
      - {name: n_kept, description: "Those whose outcome or past is as an earlier run published it, since its events have expired."}

  - name: experiment_enrolment
    data_tests: [unique_key: {arguments: {columns: [experiment_id, variant, stratum, phase, assigned_on, status]}}]
    description: Who was counted and who was not. One row per experiment, variant, stratum, phase, day and status.
    columns:
      - *experiment_id
      - {name: variant, description: The variant that was assigned. NULL for conflicts and the unassigned.}
      - &stratum {name: stratum, description: "The values of the strata, joined by slashes. Empty if there are none."}
      - &phase {name: phase, description: "The phase, from 1. It is 0 if there are none."}
      - {name: assigned_on, description: "The local day of the unit's first assignment."}
      - name: status
        description: >-
          analysed, not_triggered, conflict (in two variants), stray (in a variant that its phase lacks),
          excluded (by where), undecided (where was NULL), or unassigned.
      - {name: n_profiles, description: Profiles with that status.}
      - {name: n_units, description: "The randomised units among them: profiles, or clusters."}
      - {name: n_repeated_rows, description: Their ledger rows with a variant beyond the first.}
      - {name: n_unassigned_rows, description: Their ledger rows with no variant.}

  - name: experiment_funnel
    data_tests: [unique_key: {arguments: {columns: [experiment_id, metric, variant]}}]
    description: >-
      From assigned to exposed to the outcome. One row per experiment that has an exposure, metric
      and variant. It describes: exposure is not random, so its means are not effects.
    columns:
      - *experiment_id
      - {name: metric, description: The outcome.}
      - *variant
      - {name: n_assigned, description: Profiles in experiment_profiles.}
      - {name: n_known, description: Those whose exposure and outcome are both known.}
      - {name: n_exposed, description: "Of those, the exposed."}
      - {name: n_exposed_with_outcome, description: The exposed whose outcome is not 0.}
      - {name: n_unexposed_with_outcome, description: The unexposed whose outcome is not 0.}
      - {name: exposed_mean, description: The outcome's mean among the exposed.}
      - {name: unexposed_mean, description: The outcome's mean among the rest.}

  - name: funnel_steps
    data_tests: [unique_key: {arguments: {columns: [experiment_id, metric, variant, step]}}]
    description: >-
      How far profiles came in each metric that has steps. One row per experiment, metric, variant and step, over profiles
      whose windows are complete. A drop-off describes: those who reach a step may differ between variants, so it is no effect.
    columns:
      - *experiment_id
      - {name: metric, description: The funnel.}
      - *variant
      - {name: step, description: "Its number, from 1."}
      - *log_name
      - {name: row_filter, description: The step's where. NULL if any event of the log takes it.}
      - {name: n_profiles, description: "Profiles that took this step, and in order all before it."}
      - {name: n_before, description: "Profiles that took the step before or, for the first, all whose outcome is known."}
      - {name: drop_off, description: The share of n_before that did not take this step.}

  - name: experiment_moments
    data_tests: [unique_key: {arguments: {columns: [experiment_id, record, metric, variant, stratum, phase, slice_by, slice]}}]
    description: >-
      What the estimators read. One row per experiment, record, metric, variant, stratum, phase and
      slice, over randomised units whose outcome is known.
    columns:
      - *experiment_id
      - name: record
        description: >-
          outcome (by day, unless clustered), running (clusters, up to each day), segment, overlap,
          profiles (ignoring clusters), complier (with the exposure), so_far (with the open windows too), or
          everyone (for the checks).
      - {name: metric, description: "The outcome. For everyone, its term is whether the outcome is unknown."}
      - *variant
      - *stratum
      - *phase
      - {name: slice_by, description: "The segment's attribute, or the overlapping experiment."}
      - {name: slice, description: "The day, the segment, or the overlapping experiment's variant."}
      - {name: "n", description: Units.}
      - {name: n_profiles, description: Their profiles.}
      - {name: df, description: The degrees of freedom of the covariances.}
      - {name: centre, description: "The experiment's own mean or ratio. The outcome term is y - centre * denominator."}
      - {name: terms, description: The names of the numbers that the moments are of. A category's levels are not among them.}
      - {name: roles, description: "Each term's role: outcome, denominator, exposure or covariate."}
      - {name: means, description: Each term's mean. Covariates are taken about their mean in the experiment.}
      - {name: covariances, description: "The lower triangle of the terms' covariance matrix, row by row."}
      - {name: mean_square, description: The mean square of the outcome term.}
      - {name: mean_cube, description: Its mean cube.}
      - {name: lowest, description: Its lowest value.}
      - {name: highest, description: Its highest value.}
      - {name: n_zero, description: Units whose outcome is 0.}
      - {name: n_at_floor, description: Units at the experiment's lowest outcome.}
      - {name: n_at_ceiling, description: Units at its highest.}
      - {name: is_binary, description: Whether every profile's outcome is 0 or 1.}

  - name: log_volume
    data_tests: [unique_key: {arguments: {columns: [log_name, occurred_hour]}}]
    description: One row per log and hour that has events.
    columns:
      - *log_name
      - {name: occurred_hour, description: "The start of the hour, in UTC."}
      - {name: n_events, description: "Its events, each counted once."}
      - {name: first_event_at, description: The earliest of them.}

  - name: log_outages
    description: One row per declared outage.
    columns:
      - *log_name
      - {name: outage_from, description: "Its start, in UTC."}
      - {name: outage_until, description: "Its end, exclusive. One that goes on ends in the year 9999."}
      - {name: is_masked, description: Whether its hours are blanked in place of making windows unknown.}
      - {name: only_rows, description: "The rows that it holds for, as its only gives them. NULL if it holds for all."}

  - name: int_liftmart__metrics_in_use
    description: One row per experiment, with a column for each metric that says whether it is measured there.
  - name: int_liftmart__unknown_windows
    description: One row per experiment and profile that has a window which is not complete.
  - name: int_liftmart__window_events
    description: Each event beside each profile that it may count for, with the windows that it falls in.
  - name: int_liftmart__activity
    description: Each metric's aggregate of the events in each profile's windows. A profile with no events may have no row.
  - name: int_liftmart__funnels
    description: How far each profile came in each funnel. A profile that took no first step may have no row.
  - name: int_liftmart__open_values
    description: One row per experiment and profile that has an open window, with each metric's value so far.
  - name: int_liftmart__profiles_so_far
    description: The same, capped and with ratios' parts, as experiment_profiles would hold them.
  - name: int_liftmart__caps
    description: One row per experiment, with the cap of each capped metric.
  - name: int_liftmart__kept_values
    description: Published values whose events have expired.
