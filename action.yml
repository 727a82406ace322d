name: phasewatch
description: Counts a compiler's instructions and allocations, phase by phase, on each pull request.
branding:
  icon: activity
  color: blue

inputs:
  mode:
    description: >-
      `measure`; `post`, to comment with the result that another job measured;
      or `answer`, to reply to a /perf comment.
    default: measure
  token:
    description: Fetches the code and writes the comment. The step that runs code never gets it.
    default: ${{ github.token }}
  comment:
    description: With `false`, the result goes only to the summary, the outputs and the artifact.
    default: "true"
  name:
    description: Gives each of several uses its own comment, artifact and cache.
    default: report
  commit:
    description: On `issue_comment`, the output `commit` of the job that answered.
    default: ""
  mounts:
    description: More read-only folders for the sandbox, separated by commas or colons.
    default: ""
  pass-env:
    description: Variables that builds and workloads get, such as `CC,CXX`. Never name a secret.
    default: ""
  workflow:
    description: In the mode `answer`, the file of the workflow that measures pull requests.
    default: perf.yml
  cache-limit:
    description: How much of builds and counts is kept between runs.
    default: 2G
  server:
    description: A phasewatch server that is to keep the history of pushes to the default branch.
    default: ""
  server-token:
    description: A token of that server's that may write. The step that runs code never gets it.
    default: ""

outputs:
  conclusion:
    description: "`success`, `neutral`, `failure` or `skipped`."
    value: ${{ steps.finish.outputs.conclusion }}
  headline:
    description: Such as "1 regression, 2 improvements".
    value: ${{ steps.finish.outputs.headline }}
  regressions:
    description: How many totals regressed.
    value: ${{ steps.finish.outputs.regressions }}
  result:
    description: The path of the result as JSON.
    value: ${{ steps.finish.outputs.result }}
  commit:
    description: In the mode `answer`, the commit to measure. Empty if there is none.
    value: ${{ steps.start.outputs.commit }}

runs:
  using: composite
  steps:
    - name: Bring a Python
      id: python
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      # Where it has none for this machine, the machine's own is tried.
      continue-on-error: true
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install phasewatch
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/prepare-runner"'
      env:
        PHASEWATCH_ACTION_MODE: ${{ inputs.mode }}
        PHASEWATCH_ACTION_PYTHON: ${{ steps.python.outputs.python-path }}

    - name: Read the event
      id: start
      shell: bash
      run: exec "$RUNNER_TEMP/phasewatch/step" start
      env:
        PHASEWATCH_ACTION_MODE: ${{ inputs.mode }}
        PHASEWATCH_ACTION_NAME: ${{ inputs.name }}
        PHASEWATCH_ACTION_COMMENT: ${{ inputs.comment }}
        PHASEWATCH_ACTION_COMMIT: ${{ inputs.commit }}
        PHASEWATCH_ACTION_WORKFLOW: ${{ inputs.workflow }}
        PHASEWATCH_ACTION_TOKEN: ${{ inputs.token }}

    # GitHub prefers a pull request's own entry to a newer one of the default branch, so the two
    # have different keys.
    - name: Restore the default branch's builds and counts
      if: steps.start.outputs.measures == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: |
          ${{ runner.temp }}/phasewatch/home/cache
          ${{ runner.temp }}/phasewatch/home/tools
        key: phasewatch/${{ steps.start.outputs.name }}/${{ runner.arch }}/push/${{ steps.start.outputs.base }}/
        restore-keys: |
          phasewatch/${{ steps.start.outputs.name }}/${{ runner.arch }}/push/${{ steps.start.outputs.base }}/
          phasewatch/${{ steps.start.outputs.name }}/${{ runner.arch }}/push/

    - name: Restore the pull request's own
      if: steps.start.outputs.measures == 'true' && github.event_name == 'pull_request'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: |
          ${{ runner.temp }}/phasewatch/home/cache
          ${{ runner.temp }}/phasewatch/home/tools
        key: phasewatch/${{ steps.start.outputs.name }}/${{ runner.arch }}/pull_request/${{ steps.start.outputs.base }}/
        restore-keys: phasewatch/${{ steps.start.outputs.name }}/${{ runner.arch }}/pull_request/${{ steps.start.outputs.base }}/

    - name: Fetch the Git LFS files that the cache lacks
      if: steps.start.outputs.has-large-files == 'true'
      shell: bash
      run: exec "$RUNNER_TEMP/phasewatch/step" fetch-large-files
      env:
        PHASEWATCH_ACTION_MODE: ${{ inputs.mode }}
        PHASEWATCH_ACTION_NAME: ${{ inputs.name }}
        PHASEWATCH_ACTION_COMMENT: ${{ inputs.comment }}
        PHASEWATCH_ACTION_TOKEN: ${{ inputs.token }}

    - name: Measure
      id: measure
      if: steps.start.outputs.reports == 'true'
      shell: bash
      # With exec, the signal of a cancelled job reaches phasewatch.
      run: exec "$RUNNER_TEMP/phasewatch/step" measure
      env:
        PHASEWATCH_ACTION_MODE: ${{ inputs.mode }}
        PHASEWATCH_ACTION_NAME: ${{ inputs.name }}
        PHASEWATCH_ACTION_COMMENT: ${{ inputs.comment }}
        PHASEWATCH_MOUNTS: ${{ inputs.mounts }}
        PHASEWATCH_PASS_ENV: ${{ inputs.pass-env }}
        PHASEWATCH_CACHE_LIMIT: ${{ inputs.cache-limit }}

    - name: Save builds and counts
      if: steps.measure.outputs.saves-cache == 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: |
          ${{ runner.temp }}/phasewatch/home/cache
          ${{ runner.temp }}/phasewatch/home/tools
        key: phasewatch/${{ steps.start.outputs.name }}/${{ runner.arch }}/${{ github.event_name }}/${{ steps.start.outputs.base }}/${{ github.run_id }}/${{ github.run_attempt }}

    - name: Upload the result
      if: steps.start.outputs.uploads == 'true'
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      # Only `mode: post` needs it.
      continue-on-error: true
      with:
        name: phasewatch-${{ steps.start.outputs.name }}
        path: ${{ runner.temp }}/phasewatch/runs/${{ steps.start.outputs.name }}/result.json
        overwrite: true

    - name: Report
      id: finish
      if: steps.start.outputs.planned == 'true'
      shell: bash
      run: exec "$RUNNER_TEMP/phasewatch/step" finish
      env:
        PHASEWATCH_ACTION_MODE: ${{ inputs.mode }}
        PHASEWATCH_ACTION_NAME: ${{ inputs.name }}
        PHASEWATCH_ACTION_COMMENT: ${{ inputs.comment }}
        PHASEWATCH_ACTION_TOKEN: ${{ inputs.token }}
        PHASEWATCH_ACTION_SERVER: ${{ inputs.server }}
        PHASEWATCH_ACTION_SERVER_TOKEN: ${{ inputs.server-token }}
