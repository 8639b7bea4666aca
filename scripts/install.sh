#!/bin/sh
# Installs the skilloci binary on Linux or macOS. Nothing that it downloads runs before it has been checked.
set -eu

usage() {
  cat <<'USAGE'
Usage: sh install.sh --from RELEASE PROOF [--to FOLDER]

  --from RELEASE   The URL or the folder that holds a release's files
  --to FOLDER      Where skilloci goes. Default: ~/.local/bin

PROOF is what you trust, and is one of:
  --sha256 HEX                 The checksum of the release's SHA256SUMS file
  --identity ID --issuer URL   Who signed that file. Needs cosign 3. For a private Sigstore, add --trusted-root FILE
  --key FILE                   The public key that signed that file. Needs cosign 3
USAGE
}

# The exit codes are skilloci's: 2 for input, 3 for a file that is not to be trusted, 6 for a download.
fail() {
  printf 'error: %s\nnext: %s\n' "$2" "$3" >&2
  exit "$1"
}

need() {
  command -v "$1" >/dev/null || fail 2 "$1 is not on PATH" "$2"
}

read_options() {
  from='' to='' sha256='' key='' identity='' issuer='' trusted_root=''
  while [ $# -gt 0 ]; do
    case $1 in
      -h | --help) usage && exit ;;
      --from) from=${2-} ;;
      --to) to=${2-} ;;
      --sha256) sha256=${2-} ;;
      --key) key=${2-} ;;
      --identity) identity=${2-} ;;
      --issuer) issuer=${2-} ;;
      --trusted-root) trusted_root=${2-} ;;
      *) fail 2 "There is no option $1" "Run with --help." ;;
    esac
    [ -n "${2-}" ] || fail 2 "$1 needs a value" "Run with --help."
    shift 2
  done
  [ -n "$from" ] || fail 2 "No release was named" "Give --from the URL or the folder that holds its files."
  case ${sha256:+s}${key:+k}${identity:+i}${issuer:+i} in
    s) ;;
    k | ii) need cosign "Install cosign 3, or use --sha256." ;;
    *) fail 2 "Exactly one proof is needed" "Give --sha256, --key, or --identity with --issuer." ;;
  esac
  to=${to:-$HOME/.local/bin}
  case $to in /*) ;; *) to=$PWD/$to ;; esac
}

platform() {
  case "$(uname -s) $(uname -m)" in
    "Linux x86_64") echo linux-x64 ;;
    "Linux aarch64" | "Linux arm64") echo linux-arm64 ;;
    "Darwin x86_64") echo macos-x64 ;;
    "Darwin arm64") echo macos-arm64 ;;
    *) fail 2 "This script has no file for $(uname -s) on $(uname -m)" "Use install.ps1 on Windows, else the npm package." ;;
  esac
}

download() {
  case $from in
    http://* | https://*)
      need curl "Install it, or download the release and give --from its folder."
      curl --fail --silent --show-error --location --globoff --connect-timeout 30 --speed-time 60 \
        --output "$stage/$1" "${from%/}/$1"
      ;;
    *) cp -- "$from/$1" "$stage/$1" ;;
  esac || fail 6 "$1 could not be fetched" "Check --from, and your network."
}

checksum() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$stage/$1" | cut -d ' ' -f 1
}

check_list() {
  if [ -n "$sha256" ]; then
    [ "$(checksum SHA256SUMS)" = "$(printf %s "${sha256#sha256:}" | tr A-F a-f)" ]
    return
  fi
  download SHA256SUMS.sigstore.json
  if [ -n "$key" ]; then
    # A key needs nothing of Sigstore, so cosign is given a root that names no service.
    trusted_root=$stage/root.json
    echo '{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}' >"$trusted_root"
    set -- --key "$key" --insecure-ignore-tlog
  else
    set -- --certificate-identity "$identity" --certificate-oidc-issuer "$issuer"
  fi
  [ -z "$trusted_root" ] || set -- "$@" --trusted-root "$trusted_root"
  said=$(cosign verify-blob "$@" --bundle "$stage/SHA256SUMS.sigstore.json" "$stage/SHA256SUMS" 2>&1) && return
  printf '%s\n' "$said" >&2
  return 1
}

main() {
  read_options "$@"
  file=skilloci-$(platform)
  [ ! -d "$to/skilloci" ] || fail 2 "$to/skilloci is a folder" "Choose another place with --to."
  # Beside the destination, so that one rename replaces a skilloci that is running.
  stage=$(mkdir -p "$to" && mktemp -d "$to/.skilloci.XXXXXX") || fail 2 "$to cannot be written" "Choose another place with --to."
  trap 'rm -rf "$stage"' EXIT
  trap 'exit 1' HUP INT TERM

  download SHA256SUMS
  check_list || fail 3 "SHA256SUMS does not match your proof" "Nothing was installed. Check that the proof is for this release."
  expected=$(sed -n "s/^\([0-9a-f]\{64\}\)  $file\$/\1/p" "$stage/SHA256SUMS")
  [ -n "$expected" ] || fail 3 "SHA256SUMS does not list $file" "Nothing was installed. Use the npm package on this machine."
  download "$file"
  [ "$(checksum "$file")" = "$expected" ] || fail 3 "$file does not match its checksum" "Nothing was installed. Tell whoever serves the release."

  chmod 755 "$stage/$file"
  version=$("$stage/$file" --version) || fail 2 "$file does not start on this machine" "Nothing was installed. Use the npm package."
  mv -f "$stage/$file" "$to/skilloci"
  printf 'Installed skilloci %s as %s\n' "$version" "$to/skilloci"
  # shellcheck disable=SC3013 # dash, bash and BusyBox all have -ef.
  [ "$(command -v skilloci)" -ef "$to/skilloci" ] || printf 'next: Put %s first on your PATH.\n' "$to"
}

# Last, so that a script that was cut short does nothing.
main "$@"
