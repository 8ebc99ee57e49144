# contractd on DuckDB. Copy this to contractd.yaml in your dbt project.
warehouses:
  local:
    type: duckdb
    path: shop.duckdb # relative to this file
    lock_timeout: 1m  # how long to wait while dbt is writing

contracts:
  - path: target/manifest.json
