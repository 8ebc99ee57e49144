dataset: bench/postgres/public/orders
checks:
  - schema:
  - duplicate: {columns: [store_id, receipt_no]}
  - failed_rows: {name: discount <= amount, qualifier: discount, expression: "not (discount <= amount)"}
  - failed_rows: {name: shipped_at >= ordered_at, qualifier: shipped, expression: "not (shipped_at >= ordered_at)"}
  - freshness: {column: ordered_at, threshold: {unit: hour, must_be_less_than: 24}}
columns:
  - {name: order_id, data_type: bigint, checks: [missing: {}, duplicate: {}]}
  - {name: order_ref, data_type: text, checks: [duplicate: {}]}
  - {name: store_id, data_type: integer}
  - {name: receipt_no, data_type: integer}
  - name: customer_id
    data_type: bigint
    checks:
      - missing:
      - invalid: {valid_reference_data: {dataset: bench/postgres/public/customers, column: customer_id}}
  - {name: status, data_type: text, checks: [missing: {}, invalid: {valid_values: [placed, shipped, returned, cancelled]}]}
  - {name: currency, data_type: text, checks: [invalid: {valid_values: [EUR, USD]}]}
  - {name: amount, data_type: numeric, checks: [missing: {}, invalid: {valid_min: 0}]}
  - {name: discount, data_type: numeric}
  - {name: quantity, data_type: integer, checks: [invalid: {valid_min: 1, valid_max: 100}]}
  - {name: ordered_at, data_type: timestamp with time zone, checks: [missing: {}]}
  - {name: shipped_at, data_type: timestamp with time zone}
