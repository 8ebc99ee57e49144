# contractd on BigQuery. Copy this to contractd.yaml in your dbt project, then run: contractd doctor
schedule: "@hourly" # contractd plan shows what each run would cost

warehouses:
  analytics:
    type: bigquery
    project: my-data-project
    billing_project: my-jobs-project # pays for the queries; the default is project
    location: EU
    max_bytes_billed: 10GiB          # checks that don't fit under it are not run; none turns it off
    daily_budget: 500GiB             # once spent, queries stop until the next day and one incident opens
    labels: {team: data}
    # Default credentials are used. To log in another way:
    #   key_file: contractd-key.json
    #   key: ${BIGQUERY_KEY}         # the key's JSON, in place of key_file
    #   impersonate: contractd@my-jobs-project.iam.gserviceaccount.com
    # Once every row access policy and mask exempts this login (contractd doctor prints the grants):
    #   sees_all_data: true

contracts:
  - path: target/manifest.json

alerts:
  channels:
    oncall: {type: webhook, url: "${HOOK_URL}"}
  default: [oncall]
