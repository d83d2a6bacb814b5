version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling, common-false-positives]
    paths: [node_modules]
    rules:
      # The JSON library has this option, and staticcheck does not know it yet.
      - linters: [staticcheck]
        text: "unknown `embed` tag option"
