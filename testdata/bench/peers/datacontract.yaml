apiVersion: v3.1.0
kind: DataContract
id: orders-bench
name: orders-bench
version: 1.0.0
status: active
servers:
  - {server: local, type: postgres, host: 127.0.0.1, port: 5432, database: postgres, schema: public}
schema:
  - name: orders
    physicalType: table
    properties:
      - {name: order_id, physicalType: bigint, primaryKey: true}
      - {name: order_ref, physicalType: text, unique: true}
      - {name: store_id, physicalType: integer}
      - {name: receipt_no, physicalType: integer}
      - name: customer_id
        physicalType: bigint
        required: true
        relationships:
          - {type: foreignKey, to: customers.customer_id}
      - name: status
        physicalType: text
        required: true
        quality:
          - {metric: invalidValues, arguments: {validValues: [placed, shipped, returned, cancelled]}, mustBe: 0}
      - name: currency
        physicalType: text
        quality:
          - {metric: invalidValues, arguments: {validValues: [EUR, USD]}, mustBe: 0}
      - {name: amount, logicalType: number, physicalType: "numeric(12,2)", required: true, logicalTypeOptions: {minimum: 0}}
      - {name: discount, physicalType: "numeric(12,2)"}
      - {name: quantity, logicalType: integer, physicalType: integer, logicalTypeOptions: {minimum: 1, maximum: 100}}
      - {name: ordered_at, physicalType: timestamptz, required: true}
      - {name: shipped_at, physicalType: timestamptz}
    quality:
      - {metric: duplicateValues, arguments: {properties: [store_id, receipt_no]}, mustBe: 0}
      - {type: sql, description: discount <= amount, query: "select count(*) from orders where not (discount <= amount)", mustBe: 0}
      - {type: sql, description: shipped_at >= ordered_at, query: "select count(*) from orders where not (shipped_at >= ordered_at)", mustBe: 0}
  - name: customers
    physicalType: table
    properties:
      - {name: customer_id, physicalType: bigint, primaryKey: true}
      - {name: email, physicalType: text, unique: true}
      - name: country
        physicalType: text
        quality:
          - {metric: invalidValues, arguments: {validValues: [DE, US, FR, GB]}, mustBe: 0}
slaProperties:
  - {property: freshness, element: orders.ordered_at, value: 24, unit: h}
