models:
  - name: customers
    columns:
      - name: id
        data_tests: [unique]
  - name: orders
    config:
      meta:
        owner: sales
        contractd:
          window: {column: ordered_at, last: 2d}
    columns:
      - name: amount
        data_tests:
          - not_null:
              description: Finance can't bill an order that has no amount.
              config:
                tags: [billing]
                meta: {owner: finance}
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: ref('customers'), field: id}
  - name: totals
    columns:
      - name: customer_id
        data_tests: [unique]
