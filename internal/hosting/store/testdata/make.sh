#!/usr/bin/env bash
# Fills a database through a grotto program, and prints its tenants' tokens. Each folder here holds
# the result for one version of the schema. Version 1 is from commit 9948e2c.
#
#   make.sh PROGRAM DATABASE FREE-PORT
#
# grotto.db is the result on SQLite. postgres.sql is the result on PostgreSQL, as
# `pg_dump --inserts --no-owner --no-privileges` writes it, less its comments and settings.
set -euo pipefail
grotto=$1 url=http://127.0.0.1:$3
HOME=$(mktemp -d)
export GROTTO_DATABASE=$2 GROTTO_SECRET_KEY=abababababababababababababababababababababababababababababababab

acme=$("$grotto" tenant add acme)
idle=$("$grotto" tenant add idle)
"$grotto" tenant limits acme --rate 500 --storage 64MiB >/dev/null
"$grotto" tenant suspend idle
"$grotto" serve --multi-tenant --addr "127.0.0.1:$3" 2>/dev/null &
trap 'kill $!; wait; rm -r "$HOME"' EXIT
until curl -sf "$url/ready" >/dev/null; do sleep 0.2; done

api() { curl -s -o /dev/null -H "Authorization: Bearer $acme" -H 'Content-Type: application/json' -X "$1" "$url$2" "${@:3}"; }
upload() {
  mkdir "$HOME/$1"
  echo "export const SilbylPlugin = { name: '$1', type: 'search', fn: async () => $2 };" >"$HOME/$1/main.js"
  tar -czf - -C "$HOME/$1" . | api PUT "/v1/plugins/$1" --data-binary @-
}
upload reader 'process.env.KEY + " and " + process.env.PLAIN'
upload denied 'fetch("https://example.com/")'
api PUT /v1/secrets/KEY -d '{"value": "a secret"}'
api PUT /v1/config -d '{"engines": [], "plugins": {"search": "reader"}, "variables": [{"name": "PLAIN", "value": "a variable"}]}'
api POST /v1/plugins/reader/grant -d '{"permissions": {"env": ["KEY", "PLAIN"]}}'
for plugin in reader denied reader; do api POST "/v1/call/$plugin" -d '{"args": ["q"]}'; done
echo "$acme $idle"
