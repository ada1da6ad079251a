unit_tests:
  - name: windows_are_unknown_unless_the_log_covers_them
    model: int_liftmart__windows
    config: &example_only
      enabled: "{{ var('liftmart').get('example', false) }}"
    overrides:
      macros:
        liftmart.spans:
          views: &span
            is_date_only: false
            complete_from: timestamp '2026-01-01'
            complete_until: timestamp '2026-03-01'
      vars:
        liftmart:
          metrics: {plays: {log: views, aggregate: count}}
          logs:
            another: {outages: [{from: 2026-01-01, until: 2026-03-01}]}
            views:
              outages:
                - {from: 2026-01-20, until: 2026-01-21}
                - {from: 2026-02-23, until: 2026-02-24, mask: true}
    given:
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
        profile_id,liftmart_views_0d_to_7d_status,liftmart_views_minus_7d_to_0d_status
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
      macros:
        liftmart.spans: {views: {<<: *span, is_date_only: true}}
      vars:
        liftmart:
          timezone: America/New_York
          metrics: {plays: {log: views, aggregate: count}}
    given:
      - input: ref('int_liftmart__cohort')
        rows: [{assigned_at: "2026-03-05 02:00:00"}]  # the evening of 4 March there
    expect:
      rows:
        - liftmart_views_minus_7d_to_0d_until: "2026-03-04 05:00:00"
          liftmart_views_0d_to_7d_from: "2026-03-04 05:00:00"
          liftmart_views_0d_to_7d_until: "2026-03-11 04:00:00"

  - name: windows_are_half_open_and_days_count_from_assignment
    model: int_liftmart__activity
    config: *example_only
    overrides:
      macros:
        liftmart.spans: {views: *span}
        liftmart.select_events_in_use: >-
          select 'views' as log_name, profile_id, cast(occurred_at as timestamp) as occurred_at,
            seconds as input_9080f2933918, 1 as input_678efe836a1c
          from (values
            ('A', '2026-01-03 11:59:59', 1), ('A', '2026-01-03 12:00:00', 2),
            ('A', '2026-01-10 11:59:59', 4), ('A', '2026-01-10 12:00:00', 8),
            ('A', '2026-01-11 11:59:59', 16), ('A', '2026-01-17 11:59:59', 32),
            ('A', '2026-01-17 12:00:00', 64), ('A', '2026-01-14 00:00:00', 256),
            ('B', '2026-01-12 00:00:00', 128)
          ) as events (profile_id, occurred_at, seconds)
      vars:
        liftmart:
          logs: {views: {outages: [{from: 2026-01-14, until: 2026-01-15, mask: true}]}}
          metrics:
            seconds: {log: views, aggregate: sum, value: seconds}
            viewing_days: {log: views, aggregate: active_days}
    given:
      - input: ref('int_liftmart__windows')
        rows:
          - liftmart_row: 1
            profile_id: A
            liftmart_views_minus_7d_to_0d_from: "2026-01-03 12:00:00"
            liftmart_views_minus_7d_to_0d_until: "2026-01-10 12:00:00"
            liftmart_views_0d_to_7d_from: "2026-01-10 12:00:00"
            liftmart_views_0d_to_7d_until: "2026-01-17 12:00:00"
    expect:
      rows:
        - {liftmart_row: 1, seconds: 56, pre_seconds: 6, viewing_days: 2, pre_viewing_days: 2}
