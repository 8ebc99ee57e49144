#!/usr/bin/env bash
# Installs the Python that the Snowflake test rig runs on, and its linters.
set -euo pipefail
cd "$(dirname "$0")/.."

prefix=.tools/snowflake-rig
pins=(python=3.12.15 sqlglot=28.10.1 python-duckdb=1.5.1 pytz=2026.5 ruff=0.16.9 mypy=1.20.0)

fail() {
  echo "Could not install the Snowflake rig: $1" >&2
  exit 1
}

# The stamp is written last, so an interrupted install is done again.
if [ -x "$prefix/bin/python" ] && [ "$(cat "$prefix/pins" 2>/dev/null)" = "${pins[*]}" ]; then
  exit 0
fi
command -v micromamba >/dev/null || fail "micromamba is not on the PATH"
rm -rf "$prefix"
micromamba create -q -y -p "$PWD/$prefix" --override-channels -c conda-forge "${pins[@]}" ||
  fail "micromamba could not get ${pins[*]}"
echo "${pins[*]}" >"$prefix/pins"
