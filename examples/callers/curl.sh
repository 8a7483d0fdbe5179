#!/bin/sh
# Streams standard input to a chat through a running gateway, and prints the receipt.
#   echo 'Hello, **world**' | examples/callers/curl.sh terminal me
# TUTUR_URL is the gateway's address, and TUTUR_TOKEN its token if it has one.
set -eu

# `-T -` sends input as it comes, where `-d @-` would first read all of it.
exec curl --silent --show-error --fail-with-body -X POST -T - \
  --header "Authorization: Bearer ${TUTUR_TOKEN:-}" \
  --url-query "channel=$1" --url-query "to=$2" \
  "${TUTUR_URL:-http://127.0.0.1:8787}/v1/replies"
