sources:
  - name: liftmart
    description: The marts that `liftmart run` writes from Python. It takes their columns from here.
    schema: "{{ target.schema }}"
    tables:
      - name: experiment_estimates
        data_tests:
          - unique_key:
              arguments: {columns: [experiment_id, metric, variant, method]}
              config: &after_a_run {enabled: "{{ var('liftmart_has_run', false) | as_bool }}"}
        description: Every method's estimate. One row per experiment, metric, non-control variant and method.
        columns:
          - &experiment_id {name: experiment_id, data_type: text, description: The experiment's name in the config.}
          - &metric {name: metric, data_type: text, description: The metric's name in the config.}
          - &variant {name: variant, data_type: text, description: The variant that is compared with the control.}
          - &role {name: role, data_type: text, description: "primary, secondary or guardrail."}
          - &method {name: method, data_type: text, description: "welch, student, stratified, cluster, cuped, regression, quantile, switchback, diluted or complier."}
          - &n_control {name: n_control, data_type: bigint, description: Control profiles whose outcome is known.}
          - &n_treatment {name: n_treatment, data_type: bigint, description: The variant's profiles whose outcome is known.}
          - &n_units {name: n_units, data_type: bigint, description: "The randomised units in both arms: profiles, or clusters."}
          - &caveat {name: caveat, data_type: text, description: Why the intervals and p-values may not hold their level. NULL if they do.}
          - &control_mean {name: control_mean, data_type: double, description: "The control's mean, ratio or quantile, adjusted if the method adjusts."}
          - &treatment_mean {name: treatment_mean, data_type: double, description: "The variant's mean, ratio or quantile, adjusted if the method adjusts."}
          - &effect {name: effect, data_type: double, description: "treatment_mean minus control_mean, by assignment."}
          - &se {name: se, data_type: double, description: The effect's standard error. NULL where nothing varies.}
          - &df {name: df, data_type: double, description: Degrees of freedom of the t distribution.}
          - &ci_low {name: ci_low, data_type: double, description: Lower end of the effect's interval for a single look.}
          - &ci_high {name: ci_high, data_type: double, description: Upper end of the effect's interval for a single look.}
          - &lift {name: lift, data_type: double, description: The effect over the absolute control_mean. NULL where that is 0.}
          - &lift_ci_low {name: lift_ci_low, data_type: double, description: Lower end of Fieller's interval. NULL where control_mean can't be told from 0.}
          - &lift_ci_high {name: lift_ci_high, data_type: double, description: Upper end of Fieller's interval.}
          - &p_value {name: p_value, data_type: double, description: "Two-sided, for a single look at a single comparison."}
          - &anytime_ci_low {name: anytime_ci_low, data_type: double, description: Lower end of the always-valid interval. NULL while it is unbounded.}
          - &anytime_ci_high {name: anytime_ci_high, data_type: double, description: Upper end of the always-valid interval.}
          - &anytime_lift_ci_low {name: anytime_lift_ci_low, data_type: double, description: Lower end of the lift's always-valid interval.}
          - &anytime_lift_ci_high {name: anytime_lift_ci_high, data_type: double, description: Upper end of the lift's always-valid interval.}
          - &anytime_p_value {name: anytime_p_value, data_type: double, description: "Always-valid, for a single comparison."}
          - &mde {name: mde, data_type: double, description: The effect that one comparison of this size detects 80% of the time under the stopping rule.}
          - &run_id {name: run_id, data_type: text, description: The run that wrote the row.}
          - &as_of {name: as_of, data_type: timestamp, description: "The run saw nothing later than this, in UTC."}
          - &definition_hash {name: definition_hash, data_type: text, description: Changes with any setting that bears on the experiment.}
          - &is_stale {name: is_stale, data_type: boolean, description: "True if a later run failed to rebuild the row, and kept it."}
          - &row_order {name: row_order, data_type: bigint, description: "The row's place among those of its experiment or study, as the report lists them."}
          - &percentile {name: percentile, data_type: text, description: "For a quantile, which one and of what, such as p95 over profiles or p95 over events."}

      - name: experiment_results
        data_tests:
          - unique_key:
              arguments: {columns: [experiment_id, metric, variant]}
              config: *after_a_run
        description: The headline and its verdict. One row per experiment, metric and non-control variant.
        columns: &experiment_results
          - *experiment_id
          - *metric
          - *variant
          - *role
          - name: verdict
            data_type: text
            description: better, worse, equivalent, non_inferior, inconclusive, pending, insufficient_data or untrusted.
          - {name: reason, data_type: text, description: Why it has that verdict.}
          - {name: note, data_type: text, description: "Cut windows, a changing effect, masked outages, a changed plan, a dominant unit, or what was left out."}
          - {name: stopping, data_type: text, description: "fixed for one planned look, sequential for daily ones up to an end, or anytime for any number."}
          - *method
          - *n_control
          - *n_treatment
          - *n_units
          - *caveat
          - *control_mean
          - *treatment_mean
          - *effect
          - *se
          - *df
          - *ci_low
          - *ci_high
          - *lift
          - *lift_ci_low
          - *lift_ci_high
          - *p_value
          - name: exact_p_value
            data_type: double
            description: The randomisation test's, which decides a fixed verdict in place of p_value where there is a caveat.
          - name: p_adjusted
            data_type: double
            description: The stopping rule's p-value, after Holm's correction over the role's metrics and variants.
          - *anytime_ci_low
          - *anytime_ci_high
          - *anytime_lift_ci_low
          - *anytime_lift_ci_high
          - *anytime_p_value
          - *mde
          - {name: observed_control_mean, data_type: double, description: "The control's plain average, ratio or quantile, with no adjustment."}
          - {name: observed_treatment_mean, data_type: double, description: The same for the variant.}
          - &is_rate {name: is_rate, data_type: boolean, description: Whether the metric's values are all 0 or 1.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order
          - {name: decision_ci_low, data_type: double, description: Lower end of the effect's interval that goes with the stopping rule. Show this one.}
          - {name: decision_ci_high, data_type: double, description: Upper end of that interval.}
          - {name: decision_lift_low, data_type: double, description: Lower end of the same interval for the lift.}
          - {name: decision_lift_high, data_type: double, description: Upper end of the same interval for the lift.}
          - name: chance_to_win
            data_type: double
            description: >-
              That the variant is truly better, under the prior of shrunk_lift or, where that is NULL, if lifts are normal
              about 0 with a standard deviation of 10%. It decides nothing.
          - {name: days_left, data_type: bigint, description: "About how long until it is decided. 0 once it is, or no more data can come. NULL if that is not in sight."}
          - *percentile
          - {name: variance_removed, data_type: double, description: "The share of the effect's variance that the covariates removed. NULL if none adjusts it."}
          - name: shrunk_lift
            data_type: double
            description: The lift to expect, given the project's other lifts on this metric. NULL until enough experiments have finished.
          - {name: shrunk_lift_low, data_type: double, description: Lower end of its credible interval.}
          - {name: shrunk_lift_high, data_type: double, description: Upper end of that interval.}
          - {name: prior_roles, data_type: text, description: "Which of the metric's rows of lift_priors shrank it: primary, other or all."}
          - {name: prior_experiments, data_type: bigint, description: The finished experiments that the prior was fitted to.}
          - {name: is_in_prior, data_type: boolean, description: "Whether this result counts towards its metric's prior."}

      - name: experiment_checks
        description: What was checked of the SQL, the data and the design. One row per experiment, check and subject.
        columns:
          - *experiment_id
          - &check_name {name: check_name, data_type: text, description: "The check, such as sample_ratio or log_completeness."}
          - &subject {name: subject, data_type: text, description: "The source, covariate, metric, variant or test that it looked at."}
          - &status {name: status, data_type: text, description: "pass, warn or fail. A fail makes verdicts untrusted."}
          - &value {name: value, data_type: double, description: "What it counted or, for balance, the standardised difference."}
          - &check_p_value {name: p_value, data_type: double, description: For a statistical check. It allows for daily looks while enrolment is open.}
          - &message {name: message, data_type: text, description: The finding in a sentence.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: experiment_recommendations
        data_tests:
          - unique_key:
              arguments: {columns: [experiment_id, variant]}
              config: *after_a_run
        description: What to do. One row per experiment and non-control variant.
        columns:
          - *experiment_id
          - *variant
          - {name: recommendation, data_type: text, description: "ship, do_not_ship, wait, undecided or investigate."}
          - {name: reason, data_type: text, description: "The verdicts, with their sizes, or the check that it rests on."}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: segment_results
        description: The headline within each segment. One row per experiment, metric, non-control variant and segment.
        columns:
          - *experiment_id
          - *metric
          - *variant
          - *role
          - {name: segment_by, data_type: text, description: The attribute.}
          - {name: segment, data_type: text, description: "Its value, or (unknown)."}
          - {name: is_exploratory, data_type: boolean, description: "Always true: segments get no verdict, and no correction for their number."}
          - &is_trusted {name: is_trusted, data_type: boolean, description: False where the metric's verdict is untrusted.}
          - name: heterogeneity_p_value
            data_type: double
            description: >-
              Tests whether the effect differs between this attribute's segments. It allows for daily looks, unless
              the experiment has one planned look and enrolment has closed. NULL if clusters span the segments.
          - *method
          - *n_control
          - *n_treatment
          - *n_units
          - *caveat
          - *control_mean
          - *treatment_mean
          - *effect
          - *se
          - *df
          - *ci_low
          - *ci_high
          - *lift
          - *lift_ci_low
          - *lift_ci_high
          - *p_value
          - *anytime_ci_low
          - *anytime_ci_high
          - *anytime_lift_ci_low
          - *anytime_lift_ci_high
          - *anytime_p_value
          - *mde
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order
          - {name: heterogeneity_one_look_p_value, data_type: double, description: The same test for a single look.}
          - *percentile

      - name: results_over_time
        description: The headline as it grew. One row per experiment, metric, non-control variant and day.
        columns:
          - *experiment_id
          - *metric
          - *variant
          - *role
          - {name: day, data_type: date, description: "The estimate is from windows that had closed by this local day or, for a column metric, from profiles assigned by it."}
          - *is_trusted
          - *method
          - *n_control
          - *n_treatment
          - *n_units
          - *caveat
          - *control_mean
          - *treatment_mean
          - *effect
          - *se
          - *df
          - *ci_low
          - *ci_high
          - *lift
          - *lift_ci_low
          - *lift_ci_high
          - *p_value
          - *anytime_ci_low
          - *anytime_ci_high
          - *anytime_lift_ci_low
          - *anytime_lift_ci_high
          - *anytime_p_value
          - *mde
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order
          - *percentile

      - name: results_so_far
        data_tests:
          - unique_key:
              arguments: {columns: [experiment_id, metric, variant]}
              config: *after_a_run
        description: >-
          Early results, which never give a winner. One row per experiment, metric and non-control variant, over
          everyone whose window has opened, with each window cut at as_of or stopped.
        columns:
          - *experiment_id
          - *metric
          - *variant
          - *role
          - {name: is_harm, data_type: boolean, description: "The alarm: a primary or a guardrail is worse, beyond what daily looks could show by chance."}
          - {name: is_early, data_type: boolean, description: "Whether any window is still open. If not, the estimate is the headline's."}
          - *is_trusted
          - *is_rate
          - *method
          - {name: n_control, data_type: bigint, description: Control profiles whose window has opened.}
          - {name: n_treatment, data_type: bigint, description: The variant's profiles whose window has opened.}
          - *caveat
          - {name: observed_control_mean, data_type: double, description: The control's plain average so far.}
          - {name: observed_treatment_mean, data_type: double, description: The variant's plain average so far.}
          - *control_mean
          - *effect
          - {name: ci_low, data_type: double, description: Lower end of an interval that allows for a look every day while windows grow.}
          - {name: ci_high, data_type: double, description: Upper end of that interval.}
          - *lift
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order
          - *percentile

      - name: variant_comparisons
        data_tests:
          - unique_key:
              arguments: {columns: [experiment_id, metric, variant, baseline]}
              config: *after_a_run
        description: Every variant against every other, the control included. One row per experiment, metric and pair.
        columns:
          - *experiment_id
          - *metric
          - {name: variant, data_type: text, description: The one of the pair that comes later by name.}
          - {name: baseline, data_type: text, description: The one that comes first.}
          - *role
          - {name: verdict, data_type: text, description: "Of variant against baseline: better, worse, inconclusive, pending, insufficient_data or untrusted."}
          - {name: effect, data_type: double, description: The variant's value minus the baseline's.}
          - {name: ci_low, data_type: double, description: Lower end of the interval that goes with the stopping rule.}
          - {name: ci_high, data_type: double, description: Upper end of that interval.}
          - {name: p_adjusted, data_type: double, description: "The stopping rule's p-value, after Holm's correction over all the role's metrics and pairs."}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order
          - *percentile

      - name: experiment_links
        data_tests:
          - unique_key:
              arguments: {columns: [experiment_id, variant]}
              config: *after_a_run
        description: What identities added. One row per variant of each experiment that reads a log, and none without identities.
        columns:
          - *experiment_id
          - {name: variant, data_type: text, description: "The variant that was assigned, which may be the control."}
          - {name: n_profiles, data_type: bigint, description: Profiles in experiment_profiles.}
          - {name: n_linked, data_type: bigint, description: Those that have a link.}
          - {name: n_linked_before, data_type: bigint, description: Those that had one before their first exposure.}
          - {name: n_links, data_type: bigint, description: The pairs of a profile and an id that is linked to it.}
          - {name: n_ambiguous_links, data_type: bigint, description: "Those whose id is itself in the experiment, or is linked to another of its profiles."}
          - {name: n_yielded_links, data_type: bigint, description: "Among the ambiguous, those whose id's outcomes count for the other profile."}
          - {name: n_kept_links, data_type: bigint, description: "Links that an earlier run saw, and that have since expired from their source."}
          - {name: most_links, data_type: bigint, description: The links of the profile that has most.}
          - {name: n_events, data_type: bigint, description: "The profiles' events in the logs that its metrics read, from the assignment or the trigger until the last window closes."}
          - {name: n_linked_events, data_type: bigint, description: Those that were logged under a linked id.}
          - {name: n_events_before_link, data_type: bigint, description: "Among the linked events, those that happened before the link was made."}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: effect_by_day
        data_tests:
          - unique_key:
              arguments: {columns: [experiment_id, metric, variant, day]}
              config: *after_a_run
        description: The effect on each day after assignment, alone. One row per experiment, metric under by_day, non-control variant and day.
        columns:
          - *experiment_id
          - *metric
          - *variant
          - *role
          - {name: day, data_type: bigint, description: "From 0, which is each profile's first 24 hours, to 27."}
          - *is_trusted
          - {name: n_control, data_type: bigint, description: Control profiles for whom that day is complete.}
          - {name: n_treatment, data_type: bigint, description: The variant's profiles for whom it is.}
          - *caveat
          - *control_mean
          - *treatment_mean
          - *effect
          - *se
          - *ci_low
          - *ci_high
          - *lift
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: selection_bias_results
        description: How far a self-selected sample's mean may be off. One row per study, outcome and phi.
        columns: &selection_bias_results
          - {name: study, data_type: text, description: The study's name in the config.}
          - {name: outcome, data_type: text, description: The outcome's column.}
          - {name: phi, data_type: double, description: "How much selection depends on the outcome itself, from 0 (only on the auxiliaries) to 1."}
          - {name: verdict, data_type: text, description: "bounded, cannot_bound or insufficient_data. Use the numbers only if it is bounded."}
          - {name: reason, data_type: text, description: Why it has that verdict.}
          - {name: method, data_type: text, description: "smub, or mubp for a 0/1 outcome."}
          - {name: n_sample, data_type: bigint, description: People who answered the outcome.}
          - {name: n_population, data_type: double, description: "The population's size, where it is known."}
          - {name: sample_mean, data_type: double, description: The mean of those who answered.}
          - {name: proxy_correlation, data_type: double, description: The proxy's correlation with the outcome. It is biserial for mubp.}
          - {name: held_out_correlation, data_type: double, description: The same by ten-fold cross-validation.}
          - {name: smub, data_type: double, description: mub in standard deviations of the outcome.}
          - {name: smab, data_type: double, description: "smub less its value at phi 0: the bias that weighting would leave."}
          - {name: mub, data_type: double, description: The sample mean's bias at this phi. For mubp it is the index.}
          - {name: adjusted_mean, data_type: double, description: sample_mean minus mub.}
          - {name: adjusted_low, data_type: double, description: "Lower end of the population mean's interval, if phi is this."}
          - {name: adjusted_high, data_type: double, description: Upper end of that interval.}
          - {name: overall_low, data_type: double, description: "Lower end of the population mean's Bayesian interval, with phi uniform. The same on every phi."}
          - {name: overall_high, data_type: double, description: Upper end of that interval.}
          - {name: overall_mub_low, data_type: double, description: Lower end of the same interval for the bias.}
          - {name: overall_mub_high, data_type: double, description: Upper end of the same interval for the bias.}
          - {name: threshold, data_type: double, description: The outcome's threshold in the config.}
          - {name: tipping_phi, data_type: double, description: The least phi at which adjusted_mean crosses the threshold. NULL if it never does.}
          - *run_id
          - *as_of
          - {name: definition_hash, data_type: text, description: Changes with any setting of the study.}
          - *is_stale
          - *row_order

      - name: analysis_status
        data_tests:
          - unique_key:
              arguments: {columns: [kind, name]}
              config: *after_a_run
        description: Whether its rows are current. One row per experiment or study that a run has tried.
        columns:
          - {name: kind, data_type: text, description: "experiment, or the key of its kind of study in the config."}
          - {name: name, data_type: text, description: Its name in the config.}
          - {name: status, data_type: text, description: "current, kept (it rests on rows that a source no longer has), stale (the last try failed), or failed (it has no results yet)."}
          - {name: cause, data_type: text, description: "The place in the config at which the last try failed, or that no longer has the rows."}
          - {name: run_id, data_type: text, description: The run that its rows come from.}
          - *as_of
          - {name: control, data_type: text, description: An experiment's control.}
          - {name: alpha, data_type: double, description: The level of its tests and intervals.}
          - {name: row_order, data_type: bigint, description: Its place in the config.}
          - {name: note, data_type: text, description: "What was kept, and why."}
          - {name: design, data_type: text, description: "What it compares and how, in words that are made from the config."}
          - {name: logs, data_type: text, description: "The logs that it reads, joined by a comma and a space. NULL if it reads none."}

      - name: run_history
        data_tests:
          - unique_key:
              arguments: {columns: [run_id]}
              config: *after_a_run
        description: One row per run, in order.
        columns:
          - *run_id
          - {name: started_at, data_type: timestamp, description: "When it began, in UTC."}
          - *as_of
          - {name: status, data_type: text, description: "published, partial, failed, or interrupted (it was killed, or could not write)."}
          - {name: exit_code, data_type: bigint, description: "0, 1 or 2. NULL if it was interrupted."}
          - {name: error, data_type: text, description: "The message that it stopped with, less any value that it quoted from the data."}
          - {name: seconds, data_type: double, description: How long it took to reach publishing.}
          - {name: only, data_type: text, description: The name given to --only.}
          - {name: liftmart_version, data_type: text, description: The version that ran.}
          - {name: bytes_scanned, data_type: bigint, description: "What its queries read up to publishing. NULL where the warehouse does not report it."}

      - name: step_history
        description: One row per run and step. Steps repeat when a run goes on without what failed.
        columns:
          - *run_id
          - {name: position, data_type: bigint, description: "The step's place in the run, from 1."}
          - {name: step, data_type: text, description: What the run was doing.}
          - {name: seconds, data_type: double, description: How long that took.}

      - name: check_history
        description: Every run's experiment_checks, and the guard's failures, which have no experiment_id.
        columns: [*run_id, *as_of, *experiment_id, *check_name, *subject, *status, *value, *check_p_value, *message]

      - name: validation_results
        description: The latest validation of each source by Great Expectations. One row per suite and expectation. It holds no ids.
        columns: &validation_results
          - {name: suite, data_type: text, description: "A source's place in the config for liftmart's rules, and that with `.expectations` for yours."}
          - {name: source, data_type: text, description: "The source's place in the config, such as logs.views."}
          - *check_name
          - {name: experiments, data_type: text, description: "The experiments whose rows it judged, joined by a comma and a space. NULL for the whole source."}
          - {name: expectation_type, data_type: text, description: "Its name in Great Expectations."}
          - {name: description, data_type: text, description: "What is expected, in a sentence."}
          - {name: severity, data_type: text, description: "critical stops what reads the source, warning warns, and info is only recorded."}
          - {name: success, data_type: boolean, description: Whether it was met.}
          - {name: n_rows, data_type: bigint, description: "The rows that were looked at, if it is judged row by row."}
          - {name: n_unexpected, data_type: bigint, description: Those that break it.}
          - {name: observed_value, data_type: text, description: "Otherwise, the value that it bounds, or the number of findings."}
          - {name: result, data_type: text, description: "The whole result, as Great Expectations' JSON."}
          - *run_id
          - *as_of
          - *row_order

      - name: validation_history
        description: Every run's own rows of validation_results.
        columns: *validation_results

      - name: result_history
        description: Every run's own rows of experiment_results.
        columns: *experiment_results

      - name: experiments
        description: One row per experiment in the config, with what the config says of it and how far it has got.
        columns:
          - *experiment_id
          - {name: state, data_type: text, description: "planned, running, idle (it has no end, and nobody was assigned for a week), maturing, ended or stopped."}
          - {name: owner, data_type: text, description: Who answers for it.}
          - {name: hypothesis, data_type: text, description: What it was expected to do.}
          - {name: description, data_type: text, description: What it changes.}
          - {name: tags, data_type: text, description: "Its tags, joined by a comma and a space."}
          - {name: control, data_type: text, description: The variant that the others are compared with.}
          - {name: randomised_unit, data_type: text, description: "profile, cluster, or period for a switchback."}
          - {name: starts_at, data_type: timestamp, description: "Its starts or its first phase, in UTC."}
          - {name: ends_at, data_type: timestamp, description: "Its ends, in UTC."}
          - {name: stopped_at, data_type: timestamp, description: "Its stopped, in UTC."}
          - {name: first_assigned_on, data_type: date, description: The local day of its first assignment.}
          - {name: last_assigned_on, data_type: date, description: The local day of its latest.}

      - name: experiment_metrics
        description: One row per experiment in the config and metric that it lists.
        columns:
          - *experiment_id
          - *metric
          - *role
          - {name: description, data_type: text, description: What it measures.}
          - {name: unit, data_type: text, description: What its values are in.}
          - {name: better, data_type: text, description: higher or lower.}
          - {name: definition, data_type: text, description: "How it is worked out, in words that are made from the config."}
          - *percentile
          - *row_order

      - name: experiment_attrition
        data_tests:
          - unique_key:
              arguments: {columns: [experiment_id, step]}
              config: *after_a_run
        description: >-
          From the ledger's rows to the analysed profiles. One row per experiment and rule that removed something,
          between a first row and a last. A row that breaks several rules counts under the first.
        columns:
          - *experiment_id
          - name: step
            data_type: text
            description: >-
              In order: ledger, no_time, stray_time, before_starts, after_ends, after_stopped, after_as_of, no_id,
              stray_variant, no_variant, repeated, conflict, excluded, undecided, stray, not_triggered and analysed.
          - {name: rule, data_type: text, description: The step in words.}
          - {name: n_removed, data_type: bigint, description: "The rows that it removed. After repeated, a row is a profile. NULL in the first and last steps."}
          - {name: n_left, data_type: bigint, description: The rows that are left after it.}
          - *row_order

      - name: result_attrition
        data_tests:
          - unique_key:
              arguments: {columns: [experiment_id, metric, variant]}
              config: *after_a_run
        description: >-
          From the analysed profiles to those that a result compares. One row per row of experiment_results, in which
          the other counts add up to n_analysed.
        columns:
          - *experiment_id
          - *metric
          - *variant
          - {name: n_analysed, data_type: bigint, description: The experiment's profiles in experiment_profiles.}
          - {name: n_in_other_variants, data_type: bigint, description: Those in neither the control nor this variant.}
          - {name: n_immature, data_type: bigint, description: Those whose window is not complete yet.}
          - {name: n_log_gap, data_type: bigint, description: "Those whose window opens before the log, touches an outage, or crosses stopped."}
          - {name: n_missing, data_type: bigint, description: Those with an empty cell under a column metric.}
          - {name: n_unmatched, data_type: bigint, description: "Those in a stratum or phase that lacks one of the two arms, or with no event for a quantile of events."}
          - {name: n_compared, data_type: bigint, description: The result's n_control plus its n_treatment.}
          - *percentile
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: decision_history
        description: One row per experiment, variant and change of recommendation. Rows stay when an experiment leaves the config.
        columns:
          - *experiment_id
          - *variant
          - {name: recommendation, data_type: text, description: What it changed to.}
          - {name: reason, data_type: text, description: Why.}
          - {name: previous, data_type: text, description: What it was before. NULL in the first row.}
          - {name: change_number, data_type: bigint, description: "Its place among the variant's rows, from 1."}
          - {name: owner, data_type: text, description: The experiment's owner at the time.}
          - {name: hypothesis, data_type: text, description: Its hypothesis at the time.}
          - *run_id
          - *as_of

      - name: liftmart_outbox
        description: One row per line of a notification that has yet to reach a channel.
        columns:
          - {name: channel, data_type: text, description: The name of the environment variable that holds its address.}
          - {name: line, data_type: text, description: What is to be said.}
          - {name: row_order, data_type: bigint, description: "Its place, the oldest first."}

      - name: selection_bias_history
        description: Every run's own rows of selection_bias_results, at phi 0, 0.5 and 1.
        columns: *selection_bias_results

      - name: liftmart_format
        description: One row, with the format of what is stored here.
        columns:
          - {name: version, data_type: bigint, description: A liftmart that knows only earlier formats refuses the file.}

      - name: liftmart_project
        description: One row, on the config that these marts belong to.
        columns:
          - {name: project, data_type: text, description: "Its project key, if it has one."}
          - {name: config_path, data_type: text, description: Where it was.}
          - {name: ledger, data_type: text, description: Where its ledger was.}

      - name: liftmart_inputs
        description: One row per experiment and metric or trigger in experiment_profiles.
        columns:
          - *experiment_id
          - {name: input_name, data_type: text, description: "metrics.NAME, or trigger."}
          - {name: mark, data_type: text, description: A digest of the definition that its published values were measured under.}

      - name: log_reads
        description: How much of each partitioned log the last run read. One row per log.
        columns:
          - {name: log_name, data_type: text, description: The log's name in the config.}
          - *run_id
          - *as_of
          - {name: read_from, data_type: timestamp, description: "Events since then, in UTC, were counted anew. NULL if the whole table was read."}
          - {name: whole_read_at, data_type: timestamp, description: The as_of of the last run that read the whole table.}
          - {name: next_from, data_type: timestamp, description: Where the next run expects to start reading. NULL if it will read the whole table.}
          - {name: note, data_type: text, description: "What the run could not see, or why it read the whole table."}
          - {name: has_variant_volume, data_type: boolean, description: "For the next run: whether each variant's events were counted by the hour."}
          - {name: config_digest, data_type: text, description: "For the next run: a digest of the config and the code."}
          - {name: digest, data_type: text, description: "For the next run: a digest of the table's types and spellings."}
          - {name: findings, data_type: text, description: "For the next run: the labels and kinds of value that the table has shown, compressed."}

      - name: liftmart_digests
        description: What the next run compares its files with. One row per log of Parquet files, and one for the whole run.
        columns:
          - {name: name, data_type: text, description: "A log's place in the config, or `the run`."}
          - {name: digest, data_type: text, description: "Of each of the log's files, or of all the run's inputs."}
          - *run_id
          - *as_of
          - {name: valid_until, data_type: timestamp, description: "Until then, the same inputs give the same results."}
