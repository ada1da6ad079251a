liftmart:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: liftmart.duckdb
      threads: 2  # so that dbt compiles one model while DuckDB runs another

    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', '127.0.0.1') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER', 'postgres') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', 'postgres') }}"
      schema: "{{ env_var('LIFTMART_SCHEMA', 'experiments') }}"
      threads: 2

    spark:  # the master, the metastore and the rest come from Spark's own configuration
      type: spark
      method: session
      host: unused
      schema: "{{ env_var('LIFTMART_SCHEMA', 'experiments') }}"
      threads: 4

    databricks:
      type: databricks
      host: "{{ env_var('DATABRICKS_HOST') }}"
      http_path: "{{ env_var('DATABRICKS_HTTP_PATH') }}"  # of a SQL warehouse or a cluster
      token: "{{ env_var('DATABRICKS_TOKEN') }}"
      catalog: "{{ env_var('DATABRICKS_CATALOG') }}"
      schema: "{{ env_var('LIFTMART_SCHEMA', 'experiments') }}"
      threads: 4

    bigquery:
      type: bigquery
      method: oauth
      project: "{{ env_var('GOOGLE_CLOUD_PROJECT') }}"
      location: "{{ env_var('BIGQUERY_LOCATION', 'US') }}"
      schema: "{{ env_var('LIFTMART_SCHEMA', 'experiments') }}"
      threads: 4

    snowflake:
      type: snowflake
      account: "{{ env_var('SNOWFLAKE_ACCOUNT') }}"
      user: "{{ env_var('SNOWFLAKE_USER') }}"
      private_key_path: "{{ env_var('SNOWFLAKE_PRIVATE_KEY_PATH', '') }}"
      password: "{{ env_var('SNOWFLAKE_PASSWORD', '') }}"  # or an access token, in place of the key
      database: "{{ env_var('SNOWFLAKE_DATABASE') }}"
      warehouse: "{{ env_var('SNOWFLAKE_WAREHOUSE') }}"
      schema: "{{ env_var('LIFTMART_SCHEMA', 'experiments') }}"
      threads: 4
