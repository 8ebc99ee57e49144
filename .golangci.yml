version: "2"
run:
  build-tags: [realaccounts, corpus, bench]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, noctx, revive, rowserrcheck, sqlclosecheck, unconvert, unparam, usestdlibvars]
  settings:
    revive:
      enable-default-rules: true
      rules:
        - {name: empty-block, disabled: true}
  exclusions:
    rules:
      - {path: _test\.go, linters: [noctx, unparam]}
formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
