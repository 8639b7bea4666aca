#!/bin/sh
# Written by skilloci at each pull. Starts skilloci for a harness, whatever its PATH is.
# {recorded}

# An empty program, as a power cut leaves, would end with 0, which allows.
if [ -x "$recorded_binary" ] && [ -s "$recorded_binary" ]; then
  # A hook call is over before compiled code could pay off.
  case "$1 $2" in "run hook" | "run dispatch" | "run router") export BUN_JSC_useBaselineJIT=no ;; esac
  exec "$recorded_binary" "$@"
fi
for node in "$recorded_node" "$(command -v node)" \
  "${NVM_DIR:-$HOME/.nvm}"/versions/node/v2*/bin/node \
  "$HOME"/.local/share/fnm/aliases/default/bin/node \
  "$HOME/Library/Application Support/fnm/aliases/default/bin/node" \
  "$HOME"/.local/share/mise/installs/node/2*/bin/node \
  "$HOME"/.asdf/installs/nodejs/2*/bin/node \
  "$HOME"/.volta/bin/node /opt/homebrew/bin/node /usr/local/bin/node; do
  [ -x "$node" ] || continue
  [ -s "$recorded_cli" ] && exec "$node" "$recorded_cli" "$@"
  # The copy beside this script starts hooks and servers, and does nothing else.
  case "$1 $2" in "run hook" | "run dispatch" | "run router" | "run server")
    [ -s "$copy" ] && exec "$node" "$copy" "$@"
  esac
  break
done

other=$(command -v skilloci) && ! [ "$other" -ef "$0" ] && exec "$other" "$@"
echo "skilloci: it or Node is no longer installed. Install both, then run skilloci pull." >&2
exit 127
