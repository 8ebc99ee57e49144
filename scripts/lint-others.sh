#!/usr/bin/env bash
# Lints the source that isn't Go.
set -euo pipefail
cd "$(dirname "$0")/.."

if command -v shellcheck >/dev/null; then
  shellcheck .ci/run scripts/*.sh
else
  echo "SKIPPED: shell scripts are not linted without ShellCheck"
fi
web=.tools/web/node_modules/.bin
if [ -x "$web/biome" ]; then
  "$web/biome" lint --error-on-warnings --skip=style/noDescendingSpecificity internal/server/web/static
  "$web/tsc" --noEmit --strict --allowJs --checkJs --target es2022 --lib es2022,dom,dom.iterable internal/server/web/static/live.js
else
  echo "SKIPPED: the pages' script and style are not linted without npm"
fi
scripts/lint-python.sh
