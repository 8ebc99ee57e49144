version: 2
sources:
  - name: public
    tables:
      - name: orders
        config: {loaded_at_field: ordered_at, freshness: {error_after: {count: 24, period: hour}}}
        data_tests:
          - unique_together: {key: "store_id, receipt_no"}
          - holds: {condition: discount <= amount}
          - holds: {condition: shipped_at >= ordered_at}
          - holds: {condition: amount >= 0}
          - holds: {condition: quantity between 1 and 100}
        columns:
          - {name: order_id, data_tests: [not_null, unique]}
          - {name: order_ref, data_tests: [unique]}
          - {name: customer_id, data_tests: [not_null, relationships: {to: "source('public', 'customers')", field: customer_id}]}
          - {name: status, data_tests: [not_null, accepted_values: {values: [placed, shipped, returned, cancelled]}]}
          - {name: currency, data_tests: [accepted_values: {values: [EUR, USD]}]}
          - {name: amount, data_tests: [not_null]}
          - {name: ordered_at, data_tests: [not_null]}
      - name: customers
        columns:
          - {name: customer_id, data_tests: [not_null, unique]}
          - {name: email, data_tests: [unique]}
          - {name: country, data_tests: [accepted_values: {values: [DE, US, FR, GB]}]}
