sources:
  - name: liftmart
    schema: "{{ target.schema }}"
    tables:
      - name: lift_priors
        description: The priors that shrink lifts. One row per metric and set of roles that has a result to shrink.
        columns:
          - &metric {name: metric, data_type: text, description: The metric's name in the config.}
          - {name: roles, data_type: text, description: "The results that it was fitted to: primary, other (guardrails and secondaries), or all."}
          - {name: n_experiments, data_type: bigint, description: The finished experiments among those.}
          - {name: n_needed, data_type: bigint, description: "With fewer than this, nothing is shrunk and the percentiles are NULL."}
          - {name: lift_p10, data_type: double, description: One true lift in ten is expected to be lower than this.}
          - {name: lift_p50, data_type: double, description: The median true lift.}
          - {name: lift_p90, data_type: double, description: One true lift in ten is expected to be higher than this.}
          - &row_order {name: row_order, data_type: bigint, description: "The row's place, as the report lists them."}

      - name: holdout_results
        description: A holdout's lift beside its launches' total. One row per holdout, metric, non-control variant and basis.
        columns:
          - &holdout {name: experiment_id, data_type: text, description: The holdout's name in the config.}
          - *metric
          - &holdout_variant {name: variant, data_type: text, description: The holdout's variant that got the launches. Its control got none.}
          - &role {name: role, data_type: text, description: "primary, secondary or guardrail."}
          - {name: basis, data_type: text, description: "Which of the launches' lifts are added up: raw or shrunk."}
          - {name: n_covered, data_type: bigint, description: The experiments that it covers.}
          - {name: n_counted, data_type: bigint, description: Those that were launched and have a lift on this metric.}
          - {name: effect, data_type: double, description: "The holdout's effect, in the metric's units. NULL if it can't be relied on."}
          - {name: ci_low, data_type: double, description: Lower end of the interval that goes with its stopping rule.}
          - {name: ci_high, data_type: double, description: Upper end of that interval.}
          - {name: holdout_lift, data_type: double, description: The same effect as a lift.}
          - {name: holdout_lift_low, data_type: double, description: Lower end of its interval.}
          - {name: holdout_lift_high, data_type: double, description: Upper end of its interval.}
          - {name: summed_lift, data_type: double, description: The plain sum of the launches' lifts.}
          - {name: summed_lift_low, data_type: double, description: Lower end of its interval.}
          - {name: summed_lift_high, data_type: double, description: Upper end of its interval.}
          - {name: expected_lift, data_type: double, description: "What the holdout should show: each lift times its share_live, compounded."}
          - {name: expected_lift_low, data_type: double, description: Lower end of its interval.}
          - {name: expected_lift_high, data_type: double, description: Upper end of its interval.}
          - {name: disagrees, data_type: boolean, description: Whether holdout_lift and expected_lift differ beyond chance. NULL if a launch's lift is lacking.}
          - {name: note, data_type: text, description: "What the total lacks, or why it may be too large."}
          - &is_stale {name: is_stale, data_type: boolean, description: True if it rests on results that the last run failed to rebuild.}
          - *row_order

      - name: holdout_launches
        description: The parts of holdout_results. One row per holdout, metric, non-control variant and covered experiment.
        columns:
          - *holdout
          - *metric
          - *holdout_variant
          - {name: launch, data_type: text, description: The covered experiment.}
          - {name: status, data_type: text, description: "counted, not_launched, not_finished, no_metric or no_result."}
          - {name: launch_variant, data_type: text, description: Its variant that went live.}
          - &outcome_from {name: outcome_from, data_type: text, description: "config if launched says what went live, or else recommendation."}
          - &launched_on {name: launched_on, data_type: date, description: "Its launched_on, or else the day that it was decided."}
          - {name: launch_metric, data_type: text, description: Its metric that measures the same quantity.}
          - {name: lift, data_type: double, description: Its raw lift on that metric.}
          - {name: shrunk_lift, data_type: double, description: Its shrunk lift.}
          - {name: share_live, data_type: double, description: The share of the time in the holdout's windows that came after launched_on.}
          - *row_order

      - name: programme_experiments
        description: What became of each experiment. One row per experiment in the config.
        columns:
          - &experiment_id {name: experiment_id, data_type: text, description: The experiment's name in the config.}
          - {name: owner, data_type: text, description: Who answers for it.}
          - &quarter
            name: quarter
            data_type: text
            description: "Such as 2026-Q1: that of the launch, or else of the decision, or of today if it is still running. NULL without dates."
          - {name: outcome, data_type: text, description: "shipped, not_shipped, running, holdout, no_results, or unknown if launched names no variant."}
          - &variant {name: variant, data_type: text, description: The variant that went live.}
          - *outcome_from
          - {name: began_on, data_type: date, description: "The day of its first assignment, or else its starts."}
          - name: decided_on
            data_type: date
            description: The earliest of the days on which its advice last changed, its data were complete, it was stopped and it was launched.
          - {name: days_to_decision, data_type: bigint, description: From began_on to decided_on.}
          - *launched_on
          - {name: note, data_type: text, description: Why its outcome is unknown.}
          - *is_stale
          - *row_order

      - name: programme_quarters
        description: One row per quarter and owner, and one for each whole quarter. Holdouts, and experiments with no results, are left out.
        columns:
          - *quarter
          - {name: owner, data_type: text, description: "NULL for experiments that have none, and in a quarter's total."}
          - {name: is_total, data_type: boolean, description: Whether the row is for all the quarter's owners.}
          - {name: n_experiments, data_type: bigint, description: Those that are decided or still running.}
          - {name: n_decided, data_type: bigint, description: "Those that were shipped, or not shipped."}
          - {name: n_shipped, data_type: bigint, description: Those that were shipped.}
          - {name: n_stated, data_type: bigint, description: The decided ones whose config says what went live. The rest follow their recommendation.}
          - {name: share_shipped, data_type: double, description: n_shipped over n_decided.}
          - {name: median_days_to_decision, data_type: double, description: Of the decided ones that have dates.}
          - *row_order

      - name: launch_worth
        description: What each launch adds in a year. One row per shipped experiment and metric.
        columns:
          - *experiment_id
          - *variant
          - *metric
          - *role
          - *quarter
          - *outcome_from
          - {name: yearly_worth, data_type: double, description: effect times profiles_a_year. NULL where that has no meaning.}
          - &worth_low {name: yearly_worth_low, data_type: double, description: "Lower end of its interval, which allows only for the effect's error."}
          - &worth_high {name: yearly_worth_high, data_type: double, description: Upper end of that interval.}
          - &unit {name: unit, data_type: text, description: "The metric's unit in the config, or profiles for a rate."}
          - {name: basis, data_type: text, description: "shrunk, or raw where the result has no shrunk_lift."}
          - {name: effect, data_type: double, description: "For each profile, on that basis."}
          - {name: profiles_a_year, data_type: double, description: At the rate at which the experiment enrolled them.}
          - {name: assumptions, data_type: text, description: "What the worth rests on, or why there is none."}
          - *is_stale
          - *row_order

      - name: programme_worth
        description: The sums of launch_worth. One row per quarter and metric on which some launch has a worth.
        columns:
          - *quarter
          - *metric
          - {name: n_launches, data_type: bigint, description: All the quarter's launches.}
          - {name: n_counted, data_type: bigint, description: Those that have a worth on this metric.}
          - {name: n_shrunk, data_type: bigint, description: Those among them whose effect is shrunk.}
          - {name: yearly_worth, data_type: double, description: The sum of their worths.}
          - *worth_low
          - *worth_high
          - *unit
          - *row_order
