# Runs the newest real clients against every variation, to learn when a profile has gone out of date.
name: Clients

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  latest:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: 22
          package-manager-cache: false
      - run: cargo build --locked
      - name: Allow user namespaces, in which the clients are cut off from the network
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run the clients, and say what moved
        shell: bash
        run: |
          tests/clients/compare.py --latest --since tests/clients/observed.json \
            --save target/observed.json --details target/details.json | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: observations
          path: |
            target/observed.json
            target/details.json
