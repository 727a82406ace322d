# Obeys /perf comments. It works once it is on the default branch.
# The job that runs the pull request's code can only read. Give it no secrets, and no checkout.
name: perf on request
# By this, `/perf status` and `cancel` find the runs of a pull request.
run-name: "/perf on #${{ github.event.issue.number }}"

on:
  issue_comment:
    types: [created]

permissions: {}

jobs:
  answer:
    if: github.event.issue.pull_request && contains(github.event.comment.body, '/perf')
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      # To cancel a run, and to run a failed one again once it is accepted.
      actions: write
      contents: read
      pull-requests: write
    outputs:
      commit: ${{ steps.answer.outputs.commit }}
    steps:
      - id: answer
        uses: your-org/phasewatch@main
        with:
          mode: answer

  measure:
    needs: answer
    if: needs.answer.outputs.commit
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read
      pull-requests: read
    steps:
      # Install what builds your compiler here, as in perf.yml.
      - uses: your-org/phasewatch@main
        with:
          commit: ${{ needs.answer.outputs.commit }}

  post:
    needs: [answer, measure]
    if: needs.answer.outputs.commit && !cancelled()
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    concurrency: perf-post-${{ github.event.issue.number }}
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      - uses: your-org/phasewatch@main
        with:
          mode: post
          commit: ${{ needs.answer.outputs.commit }}
