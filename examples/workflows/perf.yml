# Measures each pull request. Copy it to .github/workflows/ with `phasewatch init --action`.
name: perf

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review]
  # Every pull request reads the default branch's cache, so its base is built and counted only once.
  push:
    branches: [main]

permissions:
  contents: read
  # GitHub withholds this from a fork. perf-forks.yml comments for those.
  pull-requests: write

concurrency:
  group: perf-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  measure:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      # Install what builds your compiler here. No checkout is needed.
      - uses: your-org/phasewatch@main
