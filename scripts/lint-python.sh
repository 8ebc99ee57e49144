#!/usr/bin/env bash
# Lints and type-checks the Snowflake rig's engine.
set -euo pipefail
cd "$(dirname "$0")/.."

prefix=$PWD/.tools/snowflake-rig
if [ ! -x "$prefix/bin/ruff" ] || [ ! -x "$prefix/bin/mypy" ]; then
  echo "SKIPPED: Python is not linted without ruff and mypy; run scripts/install-snowflake-rig.sh"
  exit 0
fi

cd internal/testbed/snowflakerig/engine
"$prefix/bin/ruff" check --quiet --no-cache .
"$prefix/bin/ruff" format --check --quiet --no-cache .
"$prefix/bin/mypy" --strict --no-error-summary --cache-dir "$prefix/mypy-cache" .
