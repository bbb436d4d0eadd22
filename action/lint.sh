#!/usr/bin/env bash
# Lints, annotates and writes the job summary. The exit status becomes an output, so that the upload runs first.
set -euo pipefail
# shellcheck source=action/common.sh
source "$GITHUB_ACTION_PATH/action/common.sh"

reports=$(mktemp -d "$RUNNER_TEMP/ard-lint.XXXXXX")
arguments=(--format=human)

add_option() {
  if [ -n "$2" ]; then arguments+=("--$1=$2"); fi
}

# An argument for each line of an input, after a prefix.
add_lines() {
  local line
  while read -r line; do arguments+=("$1$line"); done < <(lines "$2")
}

add_switch() {
  case "$2" in
    true | True | TRUE) arguments+=("--$1") ;;
    false | False | FALSE) arguments+=("--no-$1") ;;
    "") ;;
    *)
      echo "::error title=ard-lint::The input $1 must be true or false."
      output exit-code 2
      exit 0
      ;;
  esac
}

for format in github markdown sarif json html junit; do
  add_option report "$format=$reports/ard-lint.${format/junit/xml}"
done
add_option as "${INPUT_AS:-}"
add_option against "${INPUT_AGAINST:-}"
add_option expect "${INPUT_EXPECT:-}"
add_option wait "${INPUT_WAIT:-}"
add_option source "${INPUT_SOURCE:-}"
add_option host "${INPUT_HOST:-}"
add_option fail-on "${INPUT_FAIL_ON:-}"
add_option calls "${INPUT_CALLS:-}"
add_switch require-checked "${INPUT_REQUIRE_CHECKED:-}"
add_switch register "${INPUT_REGISTER:-}"
add_lines --map= "${INPUT_MAP:-}"
add_lines --client-credentials= "${INPUT_CLIENT_CREDENTIALS:-}"
clients="${INPUT_CLIENT:-}"
add_lines --client= "${clients//,/$'\n'}"
add_lines "" "${INPUT_ARGS:-}"
arguments+=(--)
add_lines "" "${INPUT_TARGET:-}"

# Secrets go through the environment, because other processes can read arguments.
export ARD_LINT_HEADERS="${INPUT_HEADERS:-${ARD_LINT_HEADERS:-}}"
export ARD_LINT_CLIENT_ID="${INPUT_CLIENT_ID:-${ARD_LINT_CLIENT_ID:-}}"
export ARD_LINT_CLIENT_SECRET="${INPUT_CLIENT_SECRET:-${ARD_LINT_CLIENT_SECRET:-}}"
export ARD_LINT_SCOPE="${INPUT_SCOPE:-${ARD_LINT_SCOPE:-}}"

status=0
"$ARD_LINT" "${arguments[@]}" </dev/null || status=$?
output exit-code "$status"

if [ ! -f "$reports/ard-lint.json" ]; then
  if [ "$status" -ne 0 ]; then echo "::error title=ard-lint::ard-lint wrote no report. This step's log says why."; fi
  exit 0
fi

# The terminal report has already printed the last line, the summary.
sed '$d' "$reports/ard-lint.github"
cat "$reports/ard-lint.markdown" >>"$GITHUB_STEP_SUMMARY"
# Only the summary has members at this depth of the report.
sed -En 's/^    "(errors|warnings|notes|entries|unchecked)": ([0-9]+),?$/\1=\2/p' "$reports/ard-lint.json" >>"$GITHUB_OUTPUT"
for format in sarif json html junit; do
  output "$format" "$reports/ard-lint.${format/junit/xml}"
done
