# The same rules as rules.odcs.yaml.
models:
  - name: stores
    columns:
      - {name: id, data_tests: [unique]}
  - name: sales
    data_tests:
      - dbt_utils.unique_combination_of_columns: {combination_of_columns: [store, code]}
      - dbt_expectations.expect_table_row_count_to_be_between: {min_value: 5, max_value: 100, strictly: true}
      - dbt_utils.recency: {field: seen, datepart: hour, interval: 6}
    columns:
      - name: id
        tests: [unique, not_null]
      - name: store
        data_tests:
          - relationships: {arguments: {to: "ref('stores')", field: id}}
      - name: status
        data_tests:
          - accepted_values:
              values: [open, "it's", 'back\slash']
              config: {severity: warn}
      - name: code
        data_tests:
          - dbt_expectations.expect_column_values_to_match_regex: {regex: '^\d+$', is_raw: true}
          - {test_name: dbt_expectations.expect_column_value_lengths_to_be_between, max_value: 3}
      - name: city
        data_tests:
          - dbt_expectations.expect_column_values_to_match_regex: {regex: ^Q, row_condition: city is not null}
          - not_null: {error_if: "> 1", warn_if: "> 1"}
      - name: amount
        data_tests:
          - dbt_utils.accepted_range: {min_value: 0, inclusive: false}
      - name: born
        data_tests:
          - dbt_utils.accepted_range: {min_value: "'2026-01-01'"}
      - name: size
        data_tests:
          - accepted_values: {values: [1, 2]}
