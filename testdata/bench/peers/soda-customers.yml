dataset: bench/postgres/public/customers
checks:
  - schema:
columns:
  - {name: customer_id, data_type: bigint, checks: [missing: {}, duplicate: {}]}
  - {name: email, data_type: text, checks: [duplicate: {}]}
  - {name: country, data_type: text, checks: [invalid: {valid_values: [DE, US, FR, GB]}]}
