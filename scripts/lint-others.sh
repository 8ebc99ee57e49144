#!/usr/bin/env bash
# Lints the source that isn't Go.
set -euo pipefail
cd "$(dirname "$0")/.."

if command -v shellcheck >/dev/null; then
  shellcheck .ci/run scripts/*.sh
else
  echo "SKIPPED: shell scripts are not linted without ShellCheck"
fi
scripts/lint-python.sh
