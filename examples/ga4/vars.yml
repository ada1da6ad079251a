liftmart:
  ledger: {ref: assignments}
  logs:
    ga4:
      ref: ga4_events
      lateness: 3d  # Google may add to a day's table for that long
      partitions: {column: table_day, format: "%Y%m%d"}  # so that a daily run is billed only for recent tables
  metrics:
    revenue: {log: ga4, aggregate: sum, value: revenue, where: "event_name = 'purchase'"}
    visits: {log: ga4, aggregate: count, where: "event_name = 'session_start'"}
  experiments:
    new_checkout: {control: old, primary: [revenue], secondary: [visits]}
