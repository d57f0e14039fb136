# Runs a suite on a pull request and on its base, and fails unless the change is shown to be no worse.
# Copy it to .github/workflows/, then set the four values under `env` and the key's secret.
name: critlab

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: critlab-${{ github.ref }}
  cancel-in-progress: true

env:
  SUITE: evals
  CRITLAB_MODEL: anthropic:claude-haiku-4-5
  TRIALS: 5
  MARGIN: 0.05

jobs:
  gate:
    # A fork's pull request gets no secrets, and so can't call the model.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          path: new
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          path: base
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # List critlab there, pinned to a release or a commit.
      - run: pip install -r new/requirements.txt

      # A run resumes, so with this cache later pushes to the pull request don't pay for the base again.
      - uses: actions/cache/restore@v4
        with:
          path: runs/base
          key: critlab-${{ github.event.pull_request.base.sha }}-${{ env.CRITLAB_MODEL }}-${{ env.TRIALS }}
      - name: Run the base
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: critlab run "base/$SUITE" --out runs/base --trials "$TRIALS" --max-cost 5 --retry-na
      - uses: actions/cache/save@v4
        with:
          path: runs/base
          key: critlab-${{ github.event.pull_request.base.sha }}-${{ env.CRITLAB_MODEL }}-${{ env.TRIALS }}

      - name: Run the change, and retry its n/a once
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          critlab run "new/$SUITE" --out runs/new --trials "$TRIALS" --max-cost 5
          critlab run "new/$SUITE" --out runs/new --trials "$TRIALS" --max-cost 5 --retry-na

      # Exit 1 is worse and 3 is undecided. To let an undecided change through, end the command with: || [ $? -eq 3 ]
      - name: Compare
        run: |
          critlab compare runs/base runs/new --margin "$MARGIN" --junit critlab.xml --markdown >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: critlab
          path: |
            critlab.xml
            runs/
