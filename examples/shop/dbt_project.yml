name: shop
profile: shop

flags:
  send_anonymous_usage_stats: false

# dbt looks for liftmart's dispatched macros here first.
dispatch:
  - macro_namespace: liftmart
    search_order: [shop, liftmart]

models:
  shop:
    +materialized: table
