name: Test

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.layer }} on ${{ matrix.os }}${{ matrix.without-node && ', with no Node on the PATH' || '' }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        layer: [unit, portable, desktop]
        without-node: ['']
        include:
          - { os: ubuntu-latest, layer: checks }
          - { os: ubuntu-latest, layer: host }
          - { os: windows-latest, layer: desktop, without-node: 'yes' }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 22
          cache: npm
      - name: Allow the namespace in which claude has only loopback
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm test -- ${{ matrix.layer }}
        env:
          WITHOUT_NODE: ${{ matrix.without-node }}
        shell: bash
