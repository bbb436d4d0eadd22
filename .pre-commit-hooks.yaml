- id: ard-lint
  name: ard-lint
  description: Checks ARD catalogs, offline.
  entry: ard-lint
  language: rust
  files: (^|/)(ard|ai-catalog)\.json$
  require_serial: true
