name: ard-lint
description: Checks everything a site advertises through Agentic Resource Discovery, down to the live tools.
branding:
  icon: check-circle
  color: green

inputs:
  target:
    description: A domain, URL, catalog file or built site's directory. One per line for several.
    required: true
  as:
    description: The public address of a file, directory or preview.
  expect:
    description: The build directory to compare the live site with.
  wait:
    description: How long to try again until the run passes, such as 90s.
  source:
    description: The repository folder with the site's files, for annotations and SARIF to point into.
  fail-on:
    description: The mildest finding that fails the step (error, warning, note or never). By default, error.
  headers:
    description: "Secret `Name: value` lines, sent to the target's origin only."
  args:
    description: Further arguments, one per line, such as --baseline=known.json.
  upload-sarif:
    description: Whether to upload to code scanning, which needs the security-events write permission.
    default: "false"
  category:
    description: Tells this upload from other uploads for the same commit.
    default: ard-lint

outputs:
  errors:
    description: The number of errors.
    value: ${{ steps.lint.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.lint.outputs.warnings }}
  notes:
    description: The number of notes.
    value: ${{ steps.lint.outputs.notes }}
  exit-code:
    description: 0 for a pass, 1 for findings, 2 for wrong usage.
    value: ${{ steps.lint.outputs.exit-code }}
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.lint.outputs.sarif }}
  json:
    description: The path of the JSON report.
    value: ${{ steps.lint.outputs.json }}
  html:
    description: The path of the HTML report.
    value: ${{ steps.lint.outputs.html }}
  junit:
    description: The path of the JUnit report.
    value: ${{ steps.lint.outputs.junit }}

runs:
  using: composite
  steps:
    - name: Download the release
      id: release
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" download

    - name: Restore an earlier build
      if: steps.release.outputs.cache-key != ''
      id: cache
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.release.outputs.folder }}
        key: ${{ steps.release.outputs.cache-key }}

    - name: Build from source
      if: steps.release.outputs.cache-key != '' && steps.cache.outputs.cache-hit != 'true'
      id: build
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" build

    # Saved now, because a job that fails on findings would save nothing at its end.
    - name: Keep the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.release.outputs.folder }}
        key: ${{ steps.release.outputs.cache-key }}

    - name: Lint
      id: lint
      shell: bash
      env:
        ARD_LINT: ${{ steps.release.outputs.binary }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_AS: ${{ inputs.as }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_HEADERS: ${{ inputs.headers }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/lint.sh"

    - name: Upload SARIF
      if: inputs.upload-sarif == 'true' && steps.lint.outputs.sarif != ''
      uses: github/codeql-action/upload-sarif@5595ccaf912efad79be6eef63a5619ff05969be3 # v4.37.6
      with:
        sarif_file: ${{ steps.lint.outputs.sarif }}
        category: ${{ inputs.category }}
        # The deployment of a bare commit has no ref, and the upload needs one.
        ref: ${{ github.ref == '' && format('refs/heads/deployments/{0}', github.event.deployment.id) || '' }}
        sha: ${{ github.ref == '' && github.sha || '' }}

    - name: Fail on findings
      shell: bash
      env:
        EXIT_CODE: ${{ steps.lint.outputs.exit-code }}
      run: exit "$EXIT_CODE"
