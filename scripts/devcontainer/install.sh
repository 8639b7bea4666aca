#!/bin/sh
# Runs as root while the image is built, with the feature's options as variables.
set -eu

if [ -z "${FROM-}" ] || [ -z "${SHA256-}" ]; then
  printf 'error: %s\nnext: %s\n' "The skilloci feature needs a release and its checksum" \
    "Set its options from and sha256 in devcontainer.json." >&2
  exit 2
fi
exec sh "$(dirname "$0")/install-binary.sh" --from "$FROM" --sha256 "$SHA256" --to "${TO:-/usr/local/bin}"
