unit_tests:
  - name: windows_are_unknown_unless_the_log_covers_them
    model: profile_windows
    config: &example_only {enabled: "{{ (var('liftmart', {}).get('example', false) and project_name == 'liftmart') | as_bool }}"}
    given:
      - input: ref('int_liftmart__log_spans')
        rows: [{log_name: views, complete_from: 2026-01-01, complete_until: 2026-03-01}]
      - input: ref('cfg_liftmart__experiments')
        rows: [{experiment_id: open}, {experiment_id: stopped, stopped_at: 2026-02-07}]
      - input: ref('int_liftmart__experiment_columns')
        rows: [{experiment_id: open, window_name: week, input_name: plays}]
      - input: ref('int_liftmart__input_outages')
        rows:
          - {input_name: another, outage_from: 2026-01-01, outage_until: 2026-03-01, is_masked: false}
          - {input_name: plays, outage_from: 2026-01-20, outage_until: 2026-01-21, is_masked: false}
          - {input_name: plays, outage_from: 2026-02-23, outage_until: 2026-02-24, is_masked: true}
      - input: ref('int_liftmart__window_bounds')
        format: csv
        rows: |
          experiment_id,log_name,window_name,profile_id,window_from,window_until
          open,views,week,opens_before_the_log,2025-12-31 23:59:59,2026-01-07 23:59:59
          open,views,week,opens_with_the_log,2026-01-01 00:00:00,2026-01-08 00:00:00
          open,views,week,closes_as_the_outage_begins,2026-01-13 00:00:00,2026-01-20 00:00:00
          open,views,week,touches_the_outage,2026-01-13 00:00:01,2026-01-20 00:00:01
          open,views,week,opens_as_the_outage_ends,2026-01-21 00:00:00,2026-01-28 00:00:00
          stopped,views,week,crosses_the_stop,2026-02-01 00:00:00,2026-02-08 00:00:00
          open,views,week,closes_with_the_log,2026-02-22 00:00:00,2026-03-01 00:00:00
          open,views,week,closes_after_the_log,2026-02-22 00:00:01,2026-03-01 00:00:01
    expect:
      format: csv
      rows: |
        profile_id,status,reason
        opens_before_the_log,log_gap,before_the_log
        opens_with_the_log,complete,
        closes_as_the_outage_begins,complete,
        touches_the_outage,log_gap,outage
        opens_as_the_outage_ends,complete,
        crosses_the_stop,log_gap,crosses_stopped
        closes_with_the_log,complete,
        closes_after_the_log,immature,not_yet_complete

  - name: date_only_windows_count_local_calendar_days_across_a_clock_change
    model: int_liftmart__window_bounds
    config: *example_only
    overrides:
      vars:
        liftmart: {timezone: America/New_York}
    given:
      - input: ref('int_liftmart__anchors')
        rows:  # 4 March there
          - experiment_id: test
            log_name: views
            is_date_only: true
            outcome_anchor: "2026-03-04 05:00:00"
            past_anchor: "2026-03-04 05:00:00"
      - input: ref('int_liftmart__cut_windows')
        rows: []
      - input: ref('int_liftmart__experiment_windows')
        rows:
          - {experiment_id: test, log_name: views, window_name: past, opens: -604800, closes: 0, is_outcome: false}
          - {experiment_id: test, log_name: views, window_name: week, opens: 0, closes: 604800, is_outcome: true}
    expect:
      rows:
        - {window_name: past, window_from: "2026-02-25 05:00:00", window_until: "2026-03-04 05:00:00"}
        - {window_name: week, window_from: "2026-03-04 05:00:00", window_until: "2026-03-11 04:00:00"}

  - name: windows_are_half_open_and_leave_out_masked_hours
    model: int_liftmart__window_events
    config: *example_only
    given:
      - input: ref('int_liftmart__anchors')
        rows:
          - experiment_id: test
            profile_id: A
            liftmart_row: 1
            liftmart_bucket: 0
            may_be_open: false
            log_number: 1
            first_opens: -604800
            last_closes: 604800
            outcome_anchor: "2026-01-10 12:00:00"
            past_anchor: "2026-01-10 12:00:00"
      - input: ref('cfg_liftmart__outages')
        rows: [{log_number: 1, outage_from: 2026-01-14, outage_until: 2026-01-15, is_masked: true}]
      - input: ref('int_liftmart__events_in_reach')
        format: csv
        rows: |
          log_number,liftmart_bucket,is_views_9c820f4a,profile_id,occurred_at,value_seconds_number_23b3b34d
          1,0,true,A,2026-01-03 11:59:59,1
          1,0,true,A,2026-01-03 12:00:00,2
          1,0,true,A,2026-01-10 11:59:59,4
          1,0,true,A,2026-01-10 12:00:00,8
          1,0,true,A,2026-01-11 11:59:59,16
          1,0,true,A,2026-01-17 11:59:59,32
          1,0,true,A,2026-01-17 12:00:00,64
          1,0,true,B,2026-01-12 00:00:00,128
          1,0,true,A,2026-01-14 00:00:00,256
    expect:
      rows:
        - {value_seconds_number_23b3b34d: 2, in_views_from_minus_7d_to_0d: true, in_views_from_0d_to_7d: false}
        - {value_seconds_number_23b3b34d: 4, in_views_from_minus_7d_to_0d: true, in_views_from_0d_to_7d: false}
        - {value_seconds_number_23b3b34d: 8, in_views_from_minus_7d_to_0d: false, in_views_from_0d_to_7d: true}
        - {value_seconds_number_23b3b34d: 16, in_views_from_minus_7d_to_0d: false, in_views_from_0d_to_7d: true}
        - {value_seconds_number_23b3b34d: 32, in_views_from_minus_7d_to_0d: false, in_views_from_0d_to_7d: true}

  - name: days_count_from_assignment
    model: int_liftmart__activity
    config: *example_only
    given:
      - {input: ref('int_liftmart__anchors'), rows: []}
      - {input: ref('int_liftmart__log_spans'), rows: []}
      - {input: ref('int_liftmart__funnels'), rows: []}
      - input: ref('int_liftmart__window_events')
        format: csv
        rows: |
          liftmart_row,is_views_9c820f4a,in_views_from_0d_to_7d,since_anchor,value_seconds_number_23b3b34d
          1,true,true,0,8
          1,true,true,86399000000,16
          1,true,true,604799000000,32
          1,true,false,604800000000,64
    expect:
      rows:
        - {liftmart_row: 1, seconds: 56, viewing_days: 2}
