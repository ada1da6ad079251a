name: liftmart
profile: liftmart
require-dbt-version: [">=1.11.0", "<1.13.0"]

test-paths: [tests/dbt]

flags:
  send_anonymous_usage_stats: false

# Each model says how it is stored, through macros/storage.sql.
models:
  liftmart:
    quality:
      +tags: [liftmart_guarded]
    identities:
      +tags: [liftmart_links]
    days:
      +tags: [liftmart_days]
    studies:
      +tags: [liftmart_studies]

seeds:
  liftmart:
    +schema: liftmart

vars:
  # This has the shape of liftmart.yml. Your own `liftmart` var replaces it whole.
  liftmart:
    example: true  # turns on the seeds and the unit tests. As a package with this var, liftmart builds nothing
    as_of: 2026-02-10
    ledger: {ref: liftmart_example_ledger}
    profiles: {ref: liftmart_example_profiles}
    logs:
      views:
        ref: liftmart_example_views
        complete_from: 2025-12-01
        complete_until: 2026-03-01
        outages: [{from: 2026-01-20 03:00, until: 2026-01-20 09:00}]
    metrics:
      viewed: {log: views, aggregate: sum, value: seconds, at_least: 60}
      seconds: {log: views, aggregate: sum, value: seconds}
      viewing_days: {log: views, aggregate: active_days}
    experiments:
      new_shelf:
        control: old
        where: not is_staff
        primary: [viewed]
        secondary: [seconds, viewing_days]
        covariates: [plan]
