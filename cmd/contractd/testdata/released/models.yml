models:
  - name: orders # an open incident
    meta: {owner: sales}
    columns:
      - {name: id, data_type: int, constraints: [{type: primary_key}]}
      - {name: customer_id, data_type: int, constraints: [{type: foreign_key, expression: customers (id)}]}
      - {name: amount, data_type: int, constraints: [{type: check, expression: amount > 0}]}
  - name: customers # an acknowledged incident
    columns:
      - {name: id, data_type: int}
      - {name: name, data_type: text, constraints: [{type: not_null}]}
  - name: payments # a resolved incident
    constraints: [{type: unique, columns: [id]}]
  - name: events # an incident that opened during a silence
    constraints: [{type: unique, columns: [id]}]
  - name: shipments # an incident whose message is waiting
    constraints: [{type: unique, columns: [id]}]
  - name: products # no incident
    meta: {contractd: {freshness: {column: loaded_at, error_after: 1d}}}
