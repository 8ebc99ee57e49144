# contractd on Snowflake. Copy this to contractd.yaml in your dbt project, then run: contractd doctor
schedule: "@hourly" # Snowflake bills at least a minute per resume, so keep contracts on one schedule

warehouses:
  analytics:
    type: snowflake
    account: myorg-myaccount
    user: CONTRACTD
    role: CONTRACTD
    warehouse: CONTRACTD_XS
    database: ANALYTICS # the default for contracts that don't name a database
    private_key_file: contractd.p8
    private_key_passphrase: ${SNOWFLAKE_KEY_PASSPHRASE:-}
    # Or log in with one of:
    #   token: ${SNOWFLAKE_TOKEN}
    #   oauth: {token_file: /run/secrets/snowflake-token}
    #   workload_identity: {provider: aws}
    #   password: ${SNOWFLAKE_PASSWORD}
    timeout: 5m
    daily_budget: 30m # of query time
    # reuse: true     # skips unchanged tables; run contractd doctor --selftest SCHEMA first

contracts:
  - path: target/manifest.json

alerts:
  channels:
    oncall: {type: webhook, url: "${HOOK_URL}"}
  default: [oncall]
