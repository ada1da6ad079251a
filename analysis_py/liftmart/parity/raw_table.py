"""A project whose ledger, profiles, links and two logs all lie in one table of events, with JSON."""

AS_OF, LATER = "2026-02-20", "2026-02-21"
N_PROFILES = 120
CONFIG = """
timezone: America/New_York
ledger:
  relation: raw_events
  where: event = 'exposure' and not properties.is_test and sent_at >= '2026-01-10'
  columns: {profile_id: anonymous_id, assigned_at: sent_at, variant: properties.$feature/new.cart}
profiles: {relation: raw_events, where: event = 'identify', columns: {profile_id: anonymous_id}}
identities:
  relation: raw_events
  where: event = 'login'
  columns: {profile_id: anonymous_id, alias_id: user_id, linked_at: sent_at}
logs:
  orders:
    <<: &events
      relation: raw_events
      columns: {occurred_at: sent_at, profile_id: [user_id, properties.a_key_too_long_for_a_name_on_postgres, anonymous_id]}
      complete_from: 2026-01-01
      complete_until: 2026-02-01
    where: event = 'order' and properties.amount > 1
  pages: {<<: *events, where: "event in ('page', 'order')", completeness_by: [device.os]}
metrics:
  revenue: {log: orders, aggregate: sum, value: properties.amount}
  seconds: {log: pages, aggregate: sum, value: params.seconds, where: "params.page = 'it is' and context.app.build >= 10"}
  tips:
    log: pages
    aggregate: sum
    value: properties.amount
    where: event = 'order' and device.os = 'ios' and properties.amount < 100
  score: {column: properties.scores.1}
experiments:
  cart:
    control: a
    primary: [revenue]
    secondary: [seconds, tips, score]
    where: properties."[Plan] Name" <> 'staff'
    covariates: [properties.age]
    segments: ["properties.[Plan] Name"]
"""
# The first ten were exposed on 9 January by New York's clock, and every eleventh is a test account.
EVENTS = f"""
    select event, if(event = 'order' and i % 2 = 0, '', 'A' || i) as anonymous_id,
        case when event in ('login', 'order') and i % 2 = 0 then 1000 + i end as user_id,
        timestamptz '2026-01-10 04:50Z' + to_minutes(i) + to_days((event in ('order', 'page'))::int) as sent_at,
        case event
            when 'exposure' then json_object(
                '$feature/new.cart', ['a', 'b', 'b', 'a'][1 + i % 4], 'is_test', i % 11 = 0, 'scores', [0, i / 4]
            )
            when 'identify' then json_object('age', 20 + i % 37, '[Plan] Name', if(i % 13 = 0, 'staff', 'p' || i % 2))
            when 'order' then json_object('amount', i % 7 / 2)
            when 'page' then json_object('amount', 'free', 'a_key_too_long_for_a_name_on_postgres', 'A' || i)
        end as properties,
        if(event = 'page', json_object('app', json_object('build', [9, 10, 100][1 + i % 3]))::text, '') as context,
        {{os: if(i % 5 = 0, 'ios', 'web')}} as device,
        [
            {{key: 'page', value: {{string_value: 'it is', int_value: null}}}},
            {{key: 'seconds', value: {{string_value: null, int_value: if(event = 'page', i, null)}}}}
        ] as params
    from range({N_PROFILES}) t(i), (values ('exposure'), ('identify'), ('login'), ('order'), ('page')) e(event)
"""
# With older events before them, which a later run has no need to read.
WITH_HISTORY = f"""
    {EVENTS} union all
    select * exclude (days) replace (sent_at - to_days(days::int) as sent_at) from ({EVENTS}), range(20, 200, 20) d(days)
    where event = 'page'
"""
