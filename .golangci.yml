version: "2"

run:
  build-tags: [sonic]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - makezero
    - nilnesserr
    - nolintlint
    - rowserrcheck
    - unconvert
    - wastedassign
  settings:
    forbidigo:
      forbid:
        - pattern: ^testing\.\w+\.Skip(f|Now)?$
          msg: use proctest.Slow or proctest.Missing, so that nothing skips in CI
      analyze-types: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # Allows an unchecked Close or Print. Code that writes a file checks its Close.
    presets: [std-error-handling]
    rules:
      - path: common/testkit/proctest/skip\.go
        linters: [forbidigo]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
