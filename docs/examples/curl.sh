#!/bin/sh
# Prices a message, sends it, waits for its final status and reads the balance with a signed request.
# Needs GATEWAYD_URL, and GATEWAYD_KEY_ID and GATEWAYD_SECRET from `gatewayd account key add NAME --signing`.
set -eu

api() {
	path=$1
	shift
	curl --silent --show-error --fail-with-body --retry 5 -H "Authorization: Bearer $GATEWAYD_SECRET" "$@" "$GATEWAYD_URL$path"
	echo
}

request='{"request_id": "curl-1001", "to": "+6281234567890", "from": "Shop", "text": "Your order has shipped."}'
api /v1/quote -H 'Content-Type: application/json' -d "$request"
api /v1/messages -H 'Content-Type: application/json' -d "$request"

while :; do
	status=$(api '/v1/messages?request_id=curl-1001')
	case $status in *'"final":true'*) break ;; esac
	sleep 1
done
echo "$status"

now=$(date +%s)
signature=$(printf 'GET\n/v1/balance\n%s\n' "$now" | openssl dgst -sha256 -hmac "$GATEWAYD_SECRET" -r | cut -d' ' -f1)
curl --silent --show-error --fail-with-body -H "Authorization: HMAC-SHA256 $GATEWAYD_KEY_ID:$now:$signature" "$GATEWAYD_URL/v1/balance"
echo
