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
  against:
    description: A snapshot file, or a live site. Changes since then that break agents' calls are findings.
  client:
    description: Whose limits become findings, in place of the default clients. One per line, or with commas between.
  host:
    description: Who will serve a directory, such as netlify. By default it is told from the project's files.
  require-checked:
    description: Whether an entry that could not be checked or compared is an error (true or false).
  expect:
    description: The build directory to compare the live site with.
  wait:
    description: How long to try again until the run passes, such as 90s.
  source:
    description: The repository folder with the site's files, for annotations and SARIF to point into.
  fail-on:
    description: The mildest finding that fails the step (error, warning, note or never). By default, error.
  map:
    description: PUBLIC=LOCAL lines. URLs under each public address are asked of the local server.
  calls:
    description: A file that lists calls to make and check.
  client-credentials:
    description: SERVER=ISSUER lines. A token is fetched from each issuer, and sent only to its server.
  client-id:
    description: The OAuth client's id, for client-credentials.
  client-secret:
    description: The OAuth client's secret, for client-credentials.
  scope:
    description: The scopes to ask for, with spaces between, for client-credentials.
  register:
    description: Whether to register as a new client and open the login page (true or false).
  headers:
    description: "`Name: value` lines for the target's origin, or `https://host Name: value` lines for that origin."
  args:
    description: Further arguments, one per line, such as --baseline=known.json.
  working-directory:
    description: Where paths start from and ard-lint.toml is looked for, such as the path given to actions/checkout.
    default: .
  upload-sarif:
    description: "Whether to upload to code scanning. It needs `security-events: write`, and in a private repository `actions: read`."
    default: "false"
  category:
    description: Tells this upload from others for the same commit. By default it names the workflow, job, matrix and site.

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
  entries:
    description: The number of catalog entries.
    value: ${{ steps.lint.outputs.entries }}
  unchecked:
    description: The number of those entries that were not checked down to their tools.
    value: ${{ steps.lint.outputs.unchecked }}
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
      working-directory: ${{ inputs.working-directory }}
      env:
        ARD_LINT: ${{ steps.release.outputs.binary }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_AS: ${{ inputs.as }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_CLIENT: ${{ inputs.client }}
        INPUT_HOST: ${{ inputs.host }}
        INPUT_REQUIRE_CHECKED: ${{ inputs.require-checked }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MAP: ${{ inputs.map }}
        INPUT_CALLS: ${{ inputs.calls }}
        INPUT_CLIENT_CREDENTIALS: ${{ inputs.client-credentials }}
        INPUT_CLIENT_ID: ${{ inputs.client-id }}
        INPUT_CLIENT_SECRET: ${{ inputs.client-secret }}
        INPUT_SCOPE: ${{ inputs.scope }}
        INPUT_REGISTER: ${{ inputs.register }}
        INPUT_HEADERS: ${{ inputs.headers }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/lint.sh"

    - name: Describe the upload
      if: inputs.upload-sarif == 'true' && steps.lint.outputs.sarif != ''
      id: upload
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_AS: ${{ inputs.as }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_SOURCE: ${{ inputs.source }}
        MATRIX: ${{ toJSON(matrix) }}
      run: bash "$GITHUB_ACTION_PATH/action/describe-upload.sh"

    - name: Upload SARIF
      if: steps.upload.outcome == 'success'
      uses: github/codeql-action/upload-sarif@5595ccaf912efad79be6eef63a5619ff05969be3 # v4.37.6
      with:
        sarif_file: ${{ steps.lint.outputs.sarif }}
        checkout_path: ${{ steps.upload.outputs.checkout }}
        category: ${{ inputs.category || steps.upload.outputs.category }}
        # The deployment of a bare commit has no ref, and the upload needs one.
        ref: ${{ github.ref == '' && format('refs/heads/deployments/{0}', github.event.deployment.id) || '' }}
        sha: ${{ github.ref == '' && github.sha || '' }}

    - name: Fail on findings
      shell: bash
      env:
        EXIT_CODE: ${{ steps.lint.outputs.exit-code }}
      run: exit "$EXIT_CODE"
