# contractd on Snowflake. Copy this to contractd.yaml in your dbt project, then run: contractd doctor
# docs/snowflake.md has the script that makes this user, role and warehouse.
schedule: "@hourly" # Snowflake bills at least a minute per resume, so keep contracts on one schedule

warehouses:
  analytics:
    type: snowflake
    account: myorg-myaccount # or a locator with its region: xy12345.us-east-2.aws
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
    #   authenticator: externalbrowser   # on a laptop; serve refuses it
    #   connection: dev                  # from ~/.snowflake/connections.toml; keys here win
    timeout: 5m
    daily_budget: 30m # of query time
    # reuse: true     # skips unchanged tables; run contractd doctor --selftest SCHEMA first

contracts:
  - path: target/manifest.json

alerts:
  channels:
    oncall: {type: webhook, url: "${HOOK_URL}"}
  default: [oncall]
