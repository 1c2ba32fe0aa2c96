#!/usr/bin/env bash
# Fails if the code calls anything with a known vulnerability. Only a database that cannot be
# reached is forgiven: one that answers with an error is not.
#
# Usage: [VULNDB=URL] scripts/vulncheck.sh GOVULNCHECK_VERSION
set -euo pipefail

database=${VULNDB:-https://vuln.go.dev}

status=0
cause=$(curl --silent --show-error --connect-timeout 5 --max-time 10 --output /dev/null "$database/index/db.json" 2>&1) || status=$?
case $status in
5 | 6 | 7 | 28 | 35 | 52 | 56) # no name, no connection, no answer, or cut off by a firewall or proxy
	echo "vulncheck: NOTHING WAS CHECKED, because $database cannot be reached: $cause" >&2
	exit 0
	;;
esac

go run "golang.org/x/vuln/cmd/govulncheck@$1" -db "$database" ./...
