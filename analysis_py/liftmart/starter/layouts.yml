# How each vendor's raw export names things. Wherever there is a list, the best name comes first.
# Names match whatever their letter case and punctuation, so anonymous_id is also anonymousId.
#
#   signs         a file is this vendor's if it has every column of one of these lists
#   event         where the event's name is: the first that is not empty
#   exposures     the events that assign, with the fields that name the experiment and the variant
#   unassigned    variants that a flag gives to people who are not in its experiment
#   housekeeping  events that the tracker sends by itself, which make no metric

# Spec: Common Fields, A/B Testing Events, and Warehouse Schemas
- vendor: Segment
  signs: [[anonymous_id, message_id], [anonymous_id, original_timestamp], [anonymous_id, event_text],
          [user_id, message_id, type]]
  user_id: [user_id]
  anonymous_id: [anonymous_id]
  time: [timestamp, original_timestamp, sent_at]
  ingested_at: [loaded_at, uuid_ts, received_at]
  event_id: [message_id, id]
  event: [event, type]
  exposures:
    - event: Experiment Viewed
      experiment: [experiment_id, experiment_name]
      variant: [variation_name, variation_id]
  amount: [revenue, total, value]
  housekeeping: [identify, alias, group]

# Atomic event properties, and Timestamps. Snowplow has no exposure event of its own: these are the
# self-describing and the structured one that GrowthBook uses with it.
- vendor: Snowplow
  signs: [[collector_tstamp], [derived_tstamp]]
  user_id: [user_id]
  anonymous_id: [domain_userid]
  time: [derived_tstamp, true_tstamp, dvce_created_tstamp]
  ingested_at: [load_tstamp, etl_tstamp, collector_tstamp]
  event_id: [event_id]
  event: [se_action, event_name, event]
  exposures:
    - event: experiment_viewed
      experiment: [experiment_id, se_label]
      variant: [variation_id, se_property]
  amount: [tr_total, revenue, se_value]
  housekeeping: [page_ping, transaction_item]

# BigQuery Export schema, and Create an experiment integration. It has no event id and no time of
# arrival, and its daily tables take late events for three days.
- vendor: GA4
  signs: [[user_pseudo_id, event_timestamp]]
  user_id: [user_id]
  anonymous_id: [user_pseudo_id]
  time: [event_timestamp]
  event: [event_name]
  lateness: 3d
  exposures:
    - event: experience_impression
      experiment: [experiment_id]
      variant: [variant_id, exp_variant_string]
    - event: experiment_viewed
      experiment: [experiment_id]
      variant: [variation_id]
  experiment_and_variant: [exp_variant_string] # as TOOL-EXPERIMENT-VARIANT
  amount: [purchase_revenue_in_usd, refund_value_in_usd, event_value_in_usd, purchase_revenue, refund_value, value]
  housekeeping: [session_start, first_visit, first_open, user_engagement, scroll]

# Batch exports' events model, and Experiments: Exposures. distinct_id is the anonymous id until
# someone logs in, and their user id from then on.
- vendor: PostHog
  signs: [[distinct_id, event, timestamp]]
  user_id: [distinct_id]
  anonymous_id: [properties.$device_id, properties.$anon_distinct_id]
  time: [timestamp]
  ingested_at: [bq_ingested_timestamp, _inserted_at, created_at]
  event_id: [uuid, id]
  event: [event]
  exposures:
    - event: $feature_flag_called
      experiment: [$feature_flag]
      variant: [$feature_flag_response]
  unassigned: ["false"]
  amount: [revenue]
  housekeeping: [$identify, $create_alias, $groupidentify, $set, $pageleave, $autocapture, $web_vitals]

# Export API, and Experiment's event tracking. Its event_id only counts up within a device.
- vendor: Amplitude
  signs: [[amplitude_id, event_type], [server_upload_time, event_type], [device_id, event_type, event_properties]]
  user_id: [user_id]
  anonymous_id: [device_id]
  time: [event_time, client_event_time, time]
  ingested_at: [server_upload_time, server_received_time, processed_time]
  event_id: [uuid, $insert_id]
  event: [event_type]
  exposures:
    - event: "[Experiment] Exposure"
      experiment: ["[Experiment] Flag Key", flag_key]
      variant: ["[Experiment] Variant", variant]
    - event: $exposure
      experiment: [flag_key]
      variant: [variant]
    - event: "[Experiment] Assignment"
  unassigned: ["off"]
  amount: [$revenue]
  housekeeping: [$identify, $groupidentify, session_start, session_end]
