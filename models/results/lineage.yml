exposures:
  - name: liftmart_results
    label: Results
    description: >-
      `liftmart run` estimates effects from these models, and writes the tables of the source `liftmart`.
    type: application
    config: &unless_idle
      enabled: "{{ (project_name == 'liftmart' or not var('liftmart').get('example')) | as_bool }}"
    owner: {name: liftmart}
    depends_on:
      - ref('int_liftmart__expectation_counts')
      - ref('experiment_moments')
      - ref('experiment_enrolment')
      - ref('metric_coverage')
      - ref('int_liftmart__ledger_quality')
      - ref('int_liftmart__level_moments')
      - ref('int_liftmart__distributions')
      - ref('int_liftmart__units')
      - ref('int_liftmart__period_moments')
      - ref('int_liftmart__selection_moments')
      - ref('int_liftmart__selection_answers')
      - ref('int_liftmart__observational_units')
      - ref('int_liftmart__impact_values')

  - name: liftmart_report
    label: Report
    description: The report, and its JSON, CSV and Markdown.
    type: dashboard
    config: *unless_idle
    owner: {name: liftmart}
    depends_on:
      - source('liftmart', 'experiment_results')
      - source('liftmart', 'experiment_checks')
      - source('liftmart', 'experiment_recommendations')
      - source('liftmart', 'segment_results')
      - source('liftmart', 'results_over_time')
      - source('liftmart', 'results_so_far')
      - source('liftmart', 'variant_comparisons')
      - source('liftmart', 'effect_by_day')
      - source('liftmart', 'experiment_links')
      - source('liftmart', 'experiments')
      - source('liftmart', 'experiment_metrics')
      - source('liftmart', 'experiment_attrition')
      - source('liftmart', 'result_attrition')
      - source('liftmart', 'lift_priors')
      - source('liftmart', 'holdout_results')
      - source('liftmart', 'holdout_launches')
      - source('liftmart', 'programme_experiments')
      - source('liftmart', 'programme_quarters')
      - source('liftmart', 'launch_worth')
      - source('liftmart', 'programme_worth')
      - source('liftmart', 'selection_bias_results')
      - source('liftmart', 'observational_results')
      - source('liftmart', 'impact_results')
      - source('liftmart', 'analysis_status')
      - source('liftmart', 'validation_results')
      - ref('experiment_funnel')
      - ref('log_volume')
