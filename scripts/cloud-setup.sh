#!/bin/sh
# The set-up step of a cloud agent. Run it in the clone, with install.sh beside it.
set -eu

if [ $# -lt 3 ]; then
  echo "Usage: sh cloud-setup.sh RELEASE SHA256 HARNESSES [OPTIONS OF PULL]" >&2
  exit 2
fi
release=$1 sha256=$2 harnesses=$3
shift 3

# The agent's shell is not this one, so skilloci has to be in a folder that is on every PATH.
to=${SKILLOCI_BIN:-/usr/local/bin}
[ -n "${SKILLOCI_BIN-}" ] || [ -w "$to" ] || to=$HOME/.local/bin
sh "$(dirname "$0")/install.sh" --from "$release" --sha256 "$sha256" --to "$to"
PATH=$to:$PATH

# The network may be gone once the agent runs. This also fetches the packages of servers.
skilloci pull --harness "$harnesses" "$@" </dev/null
skilloci verify
