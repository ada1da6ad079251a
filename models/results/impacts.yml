sources:
  - name: liftmart
    schema: "{{ target.schema }}"
    tables:
      - name: impact_results
        description: A launch's effect, averaged over its periods. One row per study and method.
        columns: &impact_results
          - &study {name: study, data_type: text, description: The study's name in the config.}
          - &method {name: method, data_type: text, description: "bsts, and did where there are controls. Or, in a geo test, sdid and synthetic_control."}
          - {name: verdict, data_type: text, description: "better, worse, inconclusive, pending, insufficient_data or untrusted."}
          - {name: reason, data_type: text, description: Why it has that verdict.}
          - {name: note, data_type: text, description: "Which periods and controls were left out, and why. NULL if none were."}
          - {name: response, data_type: text, description: "The series that the launch reached, or words for the mean of several."}
          - {name: n_before, data_type: bigint, description: Periods that were fitted.}
          - {name: n_after, data_type: bigint, description: Treated periods that count towards the effect.}
          - {name: n_missing, data_type: bigint, description: "Periods that were left out, before or after the launch."}
          - {name: actual_mean, data_type: double, description: The response's mean over the treated periods.}
          - {name: predicted_mean, data_type: double, description: What that mean would have been without the launch.}
          - {name: effect, data_type: double, description: actual_mean minus predicted_mean.}
          - {name: ci_low, data_type: double, description: "Lower end of the effect's interval, widened to match the placebos."}
          - {name: ci_high, data_type: double, description: Upper end of that interval.}
          - {name: cumulative_effect, data_type: double, description: The effect summed over the treated periods.}
          - {name: cumulative_ci_low, data_type: double, description: Lower end of its widened interval.}
          - {name: cumulative_ci_high, data_type: double, description: Upper end of that interval.}
          - {name: lift, data_type: double, description: The effect over the absolute predicted_mean. NULL where that is 0.}
          - {name: lift_ci_low, data_type: double, description: Lower end of the lift's widened interval. NULL where the prediction can't be told from 0.}
          - {name: lift_ci_high, data_type: double, description: Upper end of that interval.}
          - {name: p_value, data_type: double, description: "Two-sided, and matched to the placebos as the interval is. Never 0."}
          - {name: model_se, data_type: double, description: "The effect's standard error by the method alone. In a geo test, by its placebos."}
          - {name: model_ci_low, data_type: double, description: Lower end of the effect's interval by the method alone. NULL in a geo test.}
          - {name: model_ci_high, data_type: double, description: Upper end of that interval.}
          - {name: tail_probability, data_type: double, description: "One-sided, by the method alone: the chance of a prediction as far out as what happened. Never 0."}
          - {name: widening, data_type: double, description: The published interval's width over the method's own. At least 1.}
          - {name: n_placebos, data_type: bigint, description: Placebo launches inside the pre-period.}
          - {name: placebo_coverage, data_type: double, description: The share of them whose own interval held 0.}
          - {name: placebo_error, data_type: double, description: "The root mean square of their effects, which are forecast errors."}
          - {name: control_placebo_coverage, data_type: double, description: "The share of placebos on the controls whose own interval held 0. NULL with under two controls."}
          - {name: r_hat, data_type: double, description: "For bsts, the highest R-hat in impact_parameters."}
          - {name: effective_sample_size, data_type: double, description: "For bsts, that of predicted_mean."}
          - {name: pre_trend, data_type: double, description: "For did, how much the gap to the controls grew each period before the launch."}
          - {name: pre_trend_p_value, data_type: double, description: The p-value of that being 0.}
          - &run_id {name: run_id, data_type: text, description: The run that wrote this row.}
          - &as_of {name: as_of, data_type: timestamp, description: "What that run could see, in UTC."}
          - &definition_hash {name: definition_hash, data_type: text, description: Changes with any setting of the study.}
          - &is_stale {name: is_stale, data_type: boolean, description: "Whether a later run failed, and kept this row."}
          - &row_order {name: row_order, data_type: bigint, description: The row's place within its study.}
          - {name: unit, data_type: text, description: "What the response counts or sums. NULL where it is a column of its own, whose name says so."}
          - {name: is_headline, data_type: boolean, description: Whether this is the study's method. The other row is a cross-check.}
          - {name: n_controls, data_type: bigint, description: The controls in use.}
          - {name: fit_error, data_type: double, description: "In a geo test, the root mean square gap between the response and its counterfactual before the launch."}
          - {name: warning, data_type: text, description: "In a geo test, any weakness: a poor fit, few controls, or most of the weight on one. NULL if there is none."}

      - name: impact_history
        description: Every run's own rows of impact_results.
        columns: *impact_results

      - name: impact_series
        description: The response beside the headline method's prediction. One row per study and period.
        columns:
          - *study
          - {name: period, data_type: text, description: "The period's date, hour or whole number, as text. Sort by period_number."}
          - {name: period_date, data_type: date, description: The same as a date. NULL if time is a whole number.}
          - {name: period_number, data_type: bigint, description: "Periods since the launch: 0 is the first treated one."}
          - {name: actual, data_type: double, description: The response. NULL where it is unknown.}
          - {name: predicted, data_type: double, description: "The fit before the launch, and the forecast from it on. NULL where a control is unknown."}
          - {name: predicted_low, data_type: double, description: "Lower end of its interval, widened from the launch on to match the placebos."}
          - {name: predicted_high, data_type: double, description: Upper end of that interval.}
          - {name: model_predicted_low, data_type: double, description: Lower end of the model's own interval.}
          - {name: model_predicted_high, data_type: double, description: Upper end of that interval.}
          - {name: effect, data_type: double, description: actual minus predicted. NULL in a period that is left out.}
          - {name: effect_low, data_type: double, description: actual minus predicted_high.}
          - {name: effect_high, data_type: double, description: actual minus predicted_low.}
          - {name: cumulative_effect, data_type: double, description: "The effect summed from the launch. NULL before it, and in a period that is left out."}
          - {name: cumulative_low, data_type: double, description: Lower end of its widened interval.}
          - {name: cumulative_high, data_type: double, description: Upper end of that interval.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order
          - {name: period_time, data_type: timestamp, description: "In an hourly study, when the period opens on the project's clock. Otherwise NULL."}

      - name: impact_weights
        description: The weights of a geo test. One row per study, method, kind and name. Each kind adds up to 1.
        columns:
          - *study
          - *method
          - {name: kind, data_type: text, description: "treated or control for a region, or period for a period before the launch, which only sdid weights."}
          - {name: name, data_type: text, description: The region or the period.}
          - {name: weight, data_type: double, description: "Its share, from 0 to 1."}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: impact_placebos
        description: Launches that never happened. One row per study, method, series and first period.
        columns:
          - *study
          - *method
          - {name: kind, data_type: text, description: "earlier, for the response before the launch, or control, for a control at the real launch."}
          - {name: series, data_type: text, description: The series that was forecast.}
          - {name: first_period, data_type: text, description: Its first period.}
          - {name: n_periods, data_type: bigint, description: How many periods it lasts.}
          - {name: actual_mean, data_type: double, description: The series' mean over them.}
          - {name: effect, data_type: double, description: "That mean less its forecast: the forecast's error."}
          - {name: model_se, data_type: double, description: The method's own standard error.}
          - {name: is_covered, data_type: boolean, description: "Whether the method's own interval, taken as normal, holds 0."}
          - {name: has_moved, data_type: boolean, description: "For a control, whether it broke from the others enough to widen the study's interval."}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order

      - name: impact_parameters
        description: The bsts posterior. One row per study, kind and name.
        columns:
          - *study
          - {name: kind, data_type: text, description: "control for a coefficient, sd for the shocks to a part of the model, or prediction."}
          - {name: name, data_type: text, description: "The control, or the part: noise, level, slope, spells, season_7, or drift_1 for the first control in use."}
          - {name: estimate, data_type: double, description: "The posterior mean. An sd is a share of the response's own; a drifting coefficient is taken at the launch."}
          - {name: ci_low, data_type: double, description: Lower end of its posterior interval.}
          - {name: ci_high, data_type: double, description: Upper end of that interval.}
          - {name: inclusion_probability, data_type: double, description: "For a control with a static coefficient, the share of draws that use it."}
          - {name: r_hat, data_type: double, description: "Rank-normalised split R-hat, which is near 1 where the chains agree. NULL for a control."}
          - {name: effective_sample_size, data_type: double, description: How many independent draws the chains are worth. NULL for a control.}
          - *run_id
          - *as_of
          - *definition_hash
          - *is_stale
          - *row_order
