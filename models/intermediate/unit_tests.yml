# These use the example var in dbt_project.yml: one log, views, and 7-day windows.
unit_tests:
  - name: windows_are_unknown_unless_the_log_covers_them
    model: int_liftmart__windows
    config: &example_only
      enabled: "{{ var('liftmart').get('example', false) }}"
    given:
      - input: ref('int_liftmart__log_spans')
        rows:
          - {log_name: views, is_date_only: false, complete_from: 2026-01-01, complete_until: 2026-03-01}
      - input: ref('stg_liftmart__outages')
        rows:
          - {log_name: views, outage_from: 2026-01-20, outage_until: 2026-01-21, is_masked: false}
          - {log_name: another, outage_from: 2026-01-01, outage_until: 2026-03-01, is_masked: false}
          - {log_name: views, outage_from: 2026-02-23, outage_until: 2026-02-24, is_masked: true}
      - input: ref('int_liftmart__cohort')
        format: csv
        rows: |
          profile_id,assigned_at,liftmart_stopped_at
          opens_before_the_log,2025-12-31 23:59:59,
          opens_with_the_log,2026-01-01 00:00:00,
          closes_as_the_outage_begins,2026-01-13 00:00:00,
          touches_the_outage,2026-01-13 00:00:01,
          opens_as_the_outage_ends,2026-01-21 00:00:00,
          crosses_the_stop,2026-02-01 00:00:00,2026-02-07 00:00:00
          closes_with_the_log,2026-02-22 00:00:00,
          closes_after_the_log,2026-02-22 00:00:01,
    expect:
      format: csv
      rows: |
        profile_id,views_0d_to_7d_status,views_minus_7d_to_0d_status
        opens_before_the_log,log_gap,log_gap
        opens_with_the_log,complete,log_gap
        closes_as_the_outage_begins,complete,complete
        touches_the_outage,log_gap,complete
        opens_as_the_outage_ends,complete,log_gap
        crosses_the_stop,log_gap,complete
        closes_with_the_log,complete,complete
        closes_after_the_log,immature,complete

  - name: date_only_windows_count_local_calendar_days_across_a_clock_change
    model: int_liftmart__windows
    config: *example_only
    overrides:
      vars:
        liftmart:
          timezone: America/New_York
          metrics: {plays: {log: views, aggregate: count}}
    given:
      - input: ref('int_liftmart__log_spans')
        rows: [{log_name: views, is_date_only: true}]
      - input: ref('stg_liftmart__outages')
        rows: []
      - input: ref('int_liftmart__cohort')
        rows: [{assigned_at: "2026-03-05 02:00:00"}]  # the evening of 4 March there
    expect:
      rows:
        - views_minus_7d_to_0d_until: "2026-03-04 05:00:00"
          views_0d_to_7d_from: "2026-03-04 05:00:00"
          views_0d_to_7d_until: "2026-03-11 04:00:00"

  - name: windows_are_half_open_and_days_count_from_assignment
    model: int_liftmart__activity
    config: *example_only
    given:
      - input: ref('int_liftmart__log_spans')
        rows: [{log_name: views, is_date_only: false}]
      - input: ref('stg_liftmart__outages')
        rows: [{log_name: views, outage_from: 2026-01-14, outage_until: 2026-01-15, is_masked: true}]
      - input: ref('int_liftmart__windows')
        rows:
          - profile_id: A
            assigned_at: "2026-01-10 12:00:00"
            views_minus_7d_to_0d_from: "2026-01-03 12:00:00"
            views_minus_7d_to_0d_until: "2026-01-10 12:00:00"
            views_0d_to_7d_from: "2026-01-10 12:00:00"
            views_0d_to_7d_until: "2026-01-17 12:00:00"
      - input: ref('int_liftmart__events')
        format: csv
        rows: |
          log_name,profile_id,occurred_at,seconds__input,viewing_days__input
          views,A,2026-01-03 11:59:59,1,1
          views,A,2026-01-03 12:00:00,2,1
          views,A,2026-01-10 11:59:59,4,1
          views,A,2026-01-10 12:00:00,8,1
          views,A,2026-01-11 11:59:59,16,1
          views,A,2026-01-17 11:59:59,32,1
          views,A,2026-01-17 12:00:00,64,1
          views,A,2026-01-14 00:00:00,256,1
          views,B,2026-01-12 00:00:00,128,1
    expect:
      rows:
        - {profile_id: A, seconds: 56, pre_seconds: 6, viewing_days: 2, pre_viewing_days: 2}
