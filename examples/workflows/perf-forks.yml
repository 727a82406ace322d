# Comments with what perf.yml measured for a fork. It works once it is on the default branch.
# This job can write, so never let it check out or run anything of the pull request.
name: perf for forks

on:
  workflow_run:
    workflows: [perf]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: write

jobs:
  post:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.head_repository.id != github.event.repository.id
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    concurrency: perf-post-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
    steps:
      - uses: your-org/phasewatch@main
        with:
          mode: post
