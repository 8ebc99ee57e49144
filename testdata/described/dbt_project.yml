# A project whose YAML describes columns that only some builds have, as packages do.
# manifest.json is what dbt 1.11 wrote for it on PostgreSQL with `dbt build`, without macros and docs.
name: described
profile: described
version: "1.0.0"
