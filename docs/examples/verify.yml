# Copy to .github/workflows/verify.yml. Checks that the lockfile installs, and only from signers that the policy allows.
# Replace OWNER/skilloci@COMMIT with the repository and the full commit that you take skilloci from.
# A pull request can edit this file too, so require a review for .github/.
name: Verify skills

on:
  pull_request:

permissions: {}

jobs:
  verify:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: read
    steps:
      - uses: actions/checkout@v5
        with:
          path: project
          persist-credentials: false
      - name: Take the policy from the base branch, where the pull request cannot change it
        uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          sparse-checkout: .github
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: OWNER/skilloci@COMMIT
      - name: Verify
        working-directory: project
        env:
          POLICY: ${{ github.workspace }}/base/.github/skilloci-policy.yaml
          SKILLOCI_REGISTRY: ghcr.io
          SKILLOCI_REGISTRY_USERNAME: ${{ github.actor }}
          SKILLOCI_REGISTRY_PASSWORD: ${{ github.token }}
        # If you commit the installed files (--vendor), leave out the pull.
        run: |
          skilloci pull --harness claude,codex --policy "$POLICY"
          skilloci verify --strict --policy "$POLICY"
