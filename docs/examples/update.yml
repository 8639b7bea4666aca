# Copy to .github/workflows/update.yml. Keeps one pull request open that moves the lockfile to newer versions.
# Replace OWNER/skilloci@COMMIT with the repository and the full commit that you take skilloci from.
# In the repository's settings, allow GitHub Actions to create pull requests.
name: Update skills

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: skilloci-update

jobs:
  update:
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: OWNER/skilloci@COMMIT
      - name: Update the lockfile
        env:
          SKILLOCI_REGISTRY: ghcr.io
          SKILLOCI_REGISTRY_USERNAME: ${{ github.actor }}
          SKILLOCI_REGISTRY_PASSWORD: ${{ github.token }}
        # Nothing is installed or run here. The approval that --yes stands for is the review of the pull request.
        run: skilloci update --lockfile-only --format markdown --yes > "$RUNNER_TEMP/update.md"
      - name: Open or refresh the pull request
        env:
          BRANCH: skilloci-update
          # A pull request made with this token starts no other workflow. Use an app's token if checks must run on it.
          GH_TOKEN: ${{ github.token }}
        run: |
          if git diff --quiet -- skilloci.lock.json; then exit 0; fi
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git switch --create "$BRANCH"
          git add --all -- "skilloci.*"
          git commit --message "Update skills"
          git push --force origin "$BRANCH"
          if [ -n "$(gh pr list --head "$BRANCH" --json number --jq '.[].number')" ]; then
            gh pr edit "$BRANCH" --body-file "$RUNNER_TEMP/update.md"
          else
            gh pr create --head "$BRANCH" --title "Update skills" --body-file "$RUNNER_TEMP/update.md"
          fi
