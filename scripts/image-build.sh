#!/usr/bin/env bash
# Runs the Dockerfile's build line, and tries the static binary that it makes.
set -euo pipefail
cd "$(dirname "$0")/.."

VERSION="test" sh -c "$(sed -n 's/^RUN \(.*go build.*\)/\1/p' Dockerfile)"
binary=bin/contractd-static
go version -m "$binary" | grep 'CGO_ENABLED=0' >/dev/null
"$binary" version
"$binary" plan testdata/shop/manifests/postgres.build.json | tail -n 2
# It has no DuckDB, and must say so.
{ "$binary" demo 2>&1 || true; } | grep 'has no DuckDB'
