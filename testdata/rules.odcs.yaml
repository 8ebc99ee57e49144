# The same rules as rules.dbt.yml.
apiVersion: v3.1.0
kind: DataContract
id: rules
schema:
  - name: stores
    properties:
      - {name: id, unique: true}
  - name: sales
    quality:
      - {metric: duplicateValues, mustBe: 0, arguments: {properties: [store, code]}}
      - {metric: rowCount, mustBeBetween: [5, 100]}
    properties:
      - {name: id, logicalType: integer, primaryKey: true}
      - name: store
        relationships: [{to: stores.id}]
      - name: status
        quality:
          - {metric: invalidValues, mustBe: 0, severity: warning, arguments: {validValues: [open, "it's", 'back\slash']}}
      - name: code
        logicalType: string
        logicalTypeOptions: {pattern: '^\d+$', maxLength: 3}
      - name: Town
        physicalName: city
        logicalTypeOptions: {pattern: ^Q}
        quality:
          - {metric: nullValues, mustBeLessOrEqualTo: 20, unit: percent}
      - name: amount
        logicalType: number
        logicalTypeOptions: {exclusiveMinimum: 0}
      - name: born
        logicalType: date
        logicalTypeOptions: {minimum: 2026-01-01}
      - name: size
        enum: [{value: 2}, {value: 1}]
      - {name: seen, logicalType: timestamp}
slaProperties:
  - {property: latency, value: 6, unit: h, element: sales.seen}
