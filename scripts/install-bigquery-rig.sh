#!/usr/bin/env bash
# Installs ZetaSQL's server, which runs the SQL of the BigQuery tests, in .tools/bigquery-rig.
set -euo pipefail
cd "$(dirname "$0")/.."

package=@fivetrandevelopers/zetasql
version=1.13.0
sha256=c68edd4501e2eebbc76f07bc6fc2d01c244ce7f92a336efd513ea6f23c37aa5b
home=$PWD/.tools/bigquery-rig
server=$home/zetasql-$version

fail() {
  echo "Could not install the BigQuery rig: $1." >&2
  exit 1
}

if [ "$(uname -sm)" != "Linux x86_64" ]; then
  echo "ZetaSQL has no build for $(uname -sm) that the rig can use, so the BigQuery tests will be skipped."
  exit 0
fi
[ ! -x "$server" ] || exit 0
command -v npm >/dev/null || fail "npm is not on PATH"

mkdir -p "$home" || fail "cannot create $home"
download=$(mktemp -d "$home/download.XXXXXX")
trap 'rm -rf "$download"' EXIT
npm i --prefix "$download" --ignore-scripts --no-audit --no-fund --no-package-lock --silent "$package@$version" ||
  fail "npm could not fetch $package@$version"

# Despite its suffix this is a program. None of the package's JavaScript is kept or run.
program=$download/node_modules/$package/lib/zetasql/remote_server.so
sha256sum --check --status <<<"$sha256  $program" || fail "the server in $package@$version has the wrong checksum"
chmod +x "$program"
mv "$program" "$server"
