version: 2

sources:
  - name: store
    schema: raw
    tables:
      - name: order
        columns:
          - {name: id, description: The order's number, data_tests: [not_null]}
          - {name: coupon_code, description: Synced only for stores that use coupons}

models:
  - name: orders
    columns:
      - {name: id, description: The order's number, data_tests: [unique]}
      - {name: state, constraints: [{type: not_null}]}
      - {name: total, data_type: numeric}
      - {name: region, data_tests: [not_blank]}
      - {name: "region || id::text", data_tests: [unique]}
      - {name: coupon_code, description: Present only if uses_coupons is set}
      - name: coupon_value
        description: Present only if uses_coupons is set
        data_tests:
          - not_null:
              config: {enabled: "{{ var('uses_coupons', false) }}"}
