sources:
  - name: liftmart
    schema: "{{ target.schema }}"
    tables:
      - name: observational_results
        description: "Average effects. One row per study, outcome, estimand and method."
        columns: &observational_results
          - &study {name: study, data_type: text, description: The study's name in the config.}
          - &outcome {name: outcome, data_type: text, description: The outcome's column.}
          - &estimand {name: estimand, data_type: text, description: "ate (all units), att (the treated), or ate_overlap (units with counterparts, where the others lack overlap)."}
          - {name: method, data_type: text, description: "naive, regression, ipw, or doubly_robust, which is the headline."}
          - {name: verdict, data_type: text, description: "better, worse, inconclusive, insufficient_data or untrusted."}
          - &reason {name: reason, data_type: text, description: Why it has that verdict.}
          - &n_treated {name: n_treated, data_type: bigint, description: Treated units whose outcome is known.}
          - &n_untreated {name: n_untreated, data_type: bigint, description: Untreated units whose outcome is known.}
          - {name: is_binary, data_type: boolean, description: Whether the outcome is 0/1.}
          - &effect {name: effect, data_type: double, description: "The outcome with the treatment minus that without, averaged over the units."}
          - {name: se, data_type: double, description: "The standard error, with the variation between splits. For regression and ipw it also allows for their bias."}
          - &ci_low {name: ci_low, data_type: double, description: Lower end of the effect's interval.}
          - &ci_high {name: ci_high, data_type: double, description: Upper end of the effect's interval.}
          - {name: p_value, data_type: double, description: "Two-sided, for this row alone."}
          - {name: p_adjusted, data_type: double, description: After Holm's correction across the study's outcomes.}
          - {name: split_sd, data_type: double, description: How much the doubly robust estimate varies between splits.}
          - {name: robustness_value, data_type: double, description: The strength of a hidden confounder that would erase the doubly robust estimate. NULL if treatment was randomised.}
          - &run_id {name: run_id, data_type: text, description: The run that wrote the row.}
          - &as_of {name: as_of, data_type: timestamp, description: "The run's as-of time, in UTC."}
          - &definition_hash {name: definition_hash, data_type: text, description: Changes with any setting of the study.}
          - &is_stale {name: is_stale, data_type: boolean, description: "True if a later run failed to rebuild the row, and kept it."}
          - &row_order {name: row_order, data_type: bigint, description: The row's place among those of its study.}

      - name: observational_checks
        description: "What decides the verdicts. One row per study, outcome, estimand, check and subject."
        columns:
          - *study
          - *outcome
          - *estimand
          - {name: check_name, data_type: text, description: "overlap, giveaway, propensity_auc, effective_sample_size, extreme_weights, balance, placebo, sensitivity, and checks of the rows and the covariates."}
          - {name: subject, data_type: text, description: "The covariate, arm or placebo that it is about. Empty for the whole."}
          - {name: status, data_type: text, description: "pass, warn or fail."}
          - {name: value, data_type: double, description: The figure that the message gives first.}
          - {name: p_value, data_type: double, description: NULL where the check is not a test.}
          - {name: message, data_type: text, description: The finding in words.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: observational_balance
        description: "How alike the arms are. One row per study, outcome, estimand, covariate and level."
        columns:
          - *study
          - *outcome
          - *estimand
          - &covariate {name: covariate, data_type: text, description: The covariate's column.}
          - {name: level, data_type: text, description: "One of a category's 20 commonest levels, or (unknown). NULL for a number."}
          - {name: difference_before, data_type: double, description: "The treated's mean minus the others', in pooled standard deviations."}
          - {name: difference_after, data_type: double, description: The same after weighting.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: observational_overlap
        description: "Histograms of the propensity. One row per study, outcome, estimand (att shares ate's) and bin that has units."
        columns:
          - *study
          - *outcome
          - *estimand
          - {name: propensity_low, data_type: double, description: The bin's lower edge.}
          - {name: propensity_high, data_type: double, description: The bin's upper edge.}
          - *n_treated
          - *n_untreated
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: observational_sensitivity
        description: "What a hidden confounder could do. One row per study, outcome, estimand and strength."
        columns:
          - *study
          - *outcome
          - *estimand
          - {name: strength, data_type: double, description: The share that it explains of what the covariates leave of both treatment and outcome.}
          - {name: effect_low, data_type: double, description: The lowest effect that it could hide.}
          - {name: effect_high, data_type: double, description: The highest effect that it could hide.}
          - {name: ci_low, data_type: double, description: "The interval's lower end, less that bias."}
          - {name: ci_high, data_type: double, description: "The interval's upper end, plus that bias."}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: uplift_results
        description: "Whether to act on the ranking. One row per study with uplift, and outcome."
        columns:
          - *study
          - *outcome
          - {name: verdict, data_type: text, description: "recommended, no_evidence, insufficient_data or untrusted."}
          - *reason
          - {name: p_value, data_type: double, description: "Against effects that do not rise with the ranking, on held-out units."}
          - {name: n_scored, data_type: bigint, description: Its rows in uplift_scores.}
          - {name: n_targeted, data_type: bigint, description: Those of them that are targeted.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: uplift_scores
        description: "Each unit's effect, from models that never saw its outcome. One row per study, outcome and unit."
        columns: &uplift_scores
          - *study
          - *outcome
          - &unit_id {name: unit_id, data_type: text, description: "The unit's id, or its row number if the study names none."}
          - {name: propensity, data_type: double, description: "Its calibrated chance of treatment, or that of the design."}
          - {name: cate, data_type: double, description: The effect expected for units with its covariates.}
          - {name: rank, data_type: bigint, description: "1 for the unit that gains most. Those without overlap come last."}
          - {name: targeted, data_type: boolean, description: Whether it is among the top. Never true unless the ranking is recommended.}
          - {name: has_overlap, data_type: boolean, description: "False if its score is an extrapolation: it lacks counterparts, or has a level that the data lacks."}
          - {name: likeliest_group, data_type: text, description: "For a 0/1 outcome: persuadable, sure_thing, lost_cause or sleeping_dog, if its two outcomes are independent."}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: uplift_population_scores
        description: "The same for the study's population. One row per study, outcome and unit of it."
        columns: *uplift_scores

      - name: uplift_targeting
        description: "What treating the top is worth, on held-out units. One row per study, outcome and policy."
        columns:
          - *study
          - *outcome
          - &policy {name: policy, data_type: text, description: "How units are picked: uplift (by cate), responders (by the outcome expected if treated), or random."}
          - &n_picked {name: n_picked, data_type: bigint, description: How many units are picked.}
          - *effect
          - *ci_low
          - *ci_high
          - &total {name: total, data_type: double, description: "The effect of treating those picked, summed over them. NULL if too few are in an arm."}
          - &total_ci_low {name: total_ci_low, data_type: double, description: Lower end of the total's interval.}
          - &total_ci_high {name: total_ci_high, data_type: double, description: Upper end of the total's interval.}
          - {name: advantage, data_type: double, description: The uplift policy's effect minus this one's. NULL on its own row.}
          - {name: advantage_ci_low, data_type: double, description: Lower end of the advantage's interval.}
          - {name: advantage_ci_high, data_type: double, description: Upper end of the advantage's interval.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: uplift_curve
        description: "The Qini curve. One row per study, outcome, policy and share."
        columns:
          - *study
          - *outcome
          - *policy
          - {name: share, data_type: double, description: "The share that is picked of the units with overlap, in steps of 0.05."}
          - *n_picked
          - *total
          - *total_ci_low
          - *total_ci_high
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: uplift_calibration
        description: "Predicted beside measured effects. One row per study, outcome and bin of the ranking."
        columns:
          - *study
          - *outcome
          - {name: bin, data_type: bigint, description: "1 for the top tenth, or the top fifth of under 2,000 units."}
          - {name: n_units, data_type: bigint, description: Its units whose outcome is known.}
          - {name: predicted, data_type: double, description: Their mean cate.}
          - *effect
          - *ci_low
          - *ci_high
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: uplift_groups
        description: "Bounds on the four groups' shares. One row per study, 0/1 outcome and group."
        columns:
          - *study
          - *outcome
          - {name: unit_group, data_type: text, description: "persuadable, sure_thing, lost_cause or sleeping_dog."}
          - {name: low, data_type: double, description: The least share that the data allows.}
          - {name: high, data_type: double, description: The greatest share that the data allows.}
          - {name: ci_low, data_type: double, description: "low, less its sampling error."}
          - {name: ci_high, data_type: double, description: "high, plus its sampling error."}
          - {name: n_likeliest, data_type: bigint, description: Units whose likeliest group it is. This does not estimate the share.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: uplift_importance
        description: "What drives the scores. One row per study, outcome and covariate."
        columns:
          - *study
          - *outcome
          - *covariate
          - {name: mean_abs_shap, data_type: double, description: "How far it moves a unit's cate, on average."}
          - {name: gain_share, data_type: double, description: Its share of LightGBM's gain. NULL if no tree has a say.}
          - {name: favours, data_type: text, description: "Who gains more: higher or lower values, or a level."}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: uplift_audience
        description: "What sets the targeted units apart. One row per study with a recommended ranking, outcome and covariate."
        columns:
          - *study
          - *outcome
          - *covariate
          - {name: trait, data_type: text, description: "Such as `is basic` or `is 30 or more`: the one that the targeted have most in excess. At least 10 of them have it."}
          - {name: targeted_share, data_type: double, description: The share of the targeted units that have it.}
          - {name: overall_share, data_type: double, description: The share of all the study's units that have it.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: uplift_shap
        description: "SHAP values of cate, for a seeded sample of 1,000 units. One row per study, outcome, unit and covariate."
        columns:
          - *study
          - *outcome
          - *unit_id
          - *covariate
          - {name: value, data_type: text, description: The unit's value of it. A time is in seconds since 1970.}
          - {name: shap, data_type: double, description: How much that value adds to the unit's cate.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: observational_history
        description: Every run's own doubly robust rows of observational_results.
        columns: *observational_results
