# contractd on PostgreSQL. Copy this to contractd.yaml in your dbt project.
store: contractd.db
schedule: "@hourly"

warehouses:
  analytics:
    type: postgres
    dsn: ${ANALYTICS_DSN} # postgres://contractd:password@host:5432/database
    timeout: 2m           # keep this short: a running check blocks dbt's table swap
    lock_timeout: 10s
    concurrency: 4
    standby_wait: 30s     # how long a run waits for a read replica that lags

contracts:
  - path: target/manifest.json

alerts:
  channels:
    oncall: {type: webhook, url: "${HOOK_URL}"}
  default: [oncall]
