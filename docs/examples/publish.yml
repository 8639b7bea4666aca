# Copy to .github/workflows/publish.yml. Each version tag becomes a bundle on ghcr.io, signed as this workflow,
# with an SBOM and provenance. A known vulnerability in a pinned package stops the release.
# Replace OWNER/skilloci@COMMIT with the repository and the full commit that you take skilloci from.
name: Publish skills

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

jobs:
  publish:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
      id-token: write # The workflow's identity, with the repository's name, enters Sigstore's public log.
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: OWNER/skilloci@COMMIT
      - name: Write the SBOM
        # Outside the checkout, so that the provenance finds a clean tree.
        run: |
          skilloci pack --output "$RUNNER_TEMP/bundle.tar"
          skilloci sbom "oci-archive:$RUNNER_TEMP/bundle.tar" --output "$RUNNER_TEMP/scan/bundle.cdx.json"
      - name: Scan it
        run: >-
          docker run --rm --volume "$RUNNER_TEMP/scan:/scan:ro" ghcr.io/google/osv-scanner:v2.2.2
          scan source --allow-no-lockfiles --lockfile /scan/bundle.cdx.json
      - name: Push
        env:
          SKILLOCI_REGISTRY: ghcr.io
          SKILLOCI_REGISTRY_USERNAME: ${{ github.actor }}
          SKILLOCI_REGISTRY_PASSWORD: ${{ github.token }}
        # A registry takes only lower-case repository names.
        run: skilloci push "$SKILLOCI_REGISTRY/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}" --keyless --attest
