name: Set up skilloci
description: Puts skilloci on PATH, as a release's binary or built from this action's own checkout.
branding:
  icon: package
  color: blue
inputs:
  release:
    description: The URL or folder of a release. Without it the action builds skilloci, which needs Node 20.19 or later.
  sha256:
    description: The checksum of that release's SHA256SUMS file.
runs:
  using: composite
  steps:
    - name: Build skilloci
      if: inputs.release == '' && inputs.sha256 == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        node scripts/build.mjs
        prefix="$RUNNER_TEMP/skilloci"
        npm install --global --prefix "$prefix" --ignore-scripts --no-audit --no-fund .
        # npm puts programs in the prefix itself on Windows.
        if [ "$RUNNER_OS" = Windows ]; then echo "$prefix"; else echo "$prefix/bin"; fi >> "$GITHUB_PATH"
    - name: Install the binary
      if: inputs.release != '' || inputs.sha256 != ''
      shell: bash
      env:
        RELEASE: ${{ inputs.release }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        folder="$RUNNER_TEMP/skilloci"
        if [ "$RUNNER_OS" = Windows ]; then
          pwsh -NoProfile -File "$GITHUB_ACTION_PATH/scripts/install.ps1" -From "$RELEASE" -Sha256 "$SHA256" -To "$folder"
        else
          sh "$GITHUB_ACTION_PATH/scripts/install.sh" --from "$RELEASE" --sha256 "$SHA256" --to "$folder"
        fi
        echo "$folder" >> "$GITHUB_PATH"
