ledger: {ref: assignments, columns: {profile_id: customer_id}}

logs:
  orders:
    ref: orders
    columns: {event_id: order_id, profile_id: customer_id, occurred_at: ordered_at}

metrics:
  revenue: {log: orders, aggregate: sum, value: amount}
  first_order: {log: orders, aggregate: first, value: amount}   # from macros/aggregate_first.sql
  first_day: {log: orders, aggregate: first_day, better: lower}

experiments:
  free_shipping: {control: old, ends: 2026-02-01, primary: [revenue], secondary: [first_order, first_day]}
