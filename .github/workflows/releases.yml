name: New TensorFlow releases

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make .venv/installed
      - name: Fail if envs/ lacks a release
        shell: bash
        run: .venv/bin/python scripts/refresh_releases.py --check | tee -a "$GITHUB_STEP_SUMMARY"
