# A version tag becomes a release: six binaries, the npm package, the install scripts, and a signed list of checksums.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  # It runs the code of npm packages, so it can neither sign nor publish.
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      sha256: ${{ steps.collect.outputs.sha256 }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"
      - run: npm ci --ignore-scripts
      - run: node scripts/sandbox.mjs
      - run: npm run build:binary -- all
      - run: npm pack --pack-destination build
      - name: Collect and checksum
        id: collect
        run: |
          mkdir release
          cp build/skilloci-* build/THIRD-PARTY-LICENSES.txt LICENSE scripts/install.sh scripts/install.ps1 release
          cd release
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          echo "sha256=$(sha256sum SHA256SUMS | cut -d ' ' -f 1)" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: release

  try:
    needs: build
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-15-intel, macos-latest, windows-latest, windows-11-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: release
          path: release
      - uses: ./
        with:
          release: release
          sha256: ${{ needs.build.outputs.sha256 }}
      - name: Push, pull and verify
        working-directory: ${{ runner.temp }}
        env:
          SKILLOCI_KEY_PASSWORD: throwaway
        run: |
          skilloci keygen --output team
          skilloci push oci:registry:1.0.0 "$GITHUB_WORKSPACE/testdata/repo-lifecycle" --key team.key
          skilloci pull oci:registry:1.0.0 --key team.pub --harness claude,codex
          skilloci verify

  publish:
    needs: [build, try]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      id-token: write # The workflow's identity, with the repository's name, enters Sigstore's public log.
    env:
      SHA256: ${{ needs.build.outputs.sha256 }}
      IDENTITY: ${{ github.server_url }}/${{ github.workflow_ref }}
      ISSUER: https://token.actions.githubusercontent.com
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - uses: sigstore/cosign-installer@v4.0.0
        with:
          cosign-release: v3.0.4
      - name: Sign
        id: sign
        run: |
          echo "$SHA256  SHA256SUMS" | sha256sum --check --strict - SHA256SUMS
          cosign sign-blob --yes --bundle SHA256SUMS.sigstore.json SHA256SUMS
      - name: Check the signature as a user would
        run: sh install.sh --from . --identity "$IDENTITY" --issuer "$ISSUER" --to "$RUNNER_TEMP/bin"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          RELEASE: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
        run: |
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file - ./* <<NOTES
          Download install.sh, or install.ps1 for Windows, and run one of these:

              sh install.sh --from $RELEASE --sha256 $SHA256
              sh install.sh --from $RELEASE --identity $IDENTITY --issuer $ISSUER
              powershell -ExecutionPolicy Bypass -File install.ps1 -From $RELEASE -Sha256 $SHA256
          NOTES
