liftmart:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: liftmart.duckdb
      threads: 1  # DuckDB already spreads each query over every core
