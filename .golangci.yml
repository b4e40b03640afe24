version: "2"

linters:
  default: standard
  disable:
    - govet # .ci/run runs go vet itself.
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    forbidigo:
      forbid:
        - pattern: ^slog\.(Warn|Error)(Context)?$
          msg: the owner reads no log, so tell core/trouble, or add it to the run's troubles
    gocognit:
      min-complexity: 25
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        core:
          files: ["**/core/**", "!$test"]
          deny:
            - {pkg: github.com/veglia-bot/veglia/transports, desc: core knows only its ports}
            - {pkg: github.com/veglia-bot/veglia/plugins, desc: core knows only its ports}
            - {pkg: github.com/veglia-bot/veglia/storage, desc: core knows only its ports}
            - {pkg: github.com/go-telegram, desc: chat libraries belong in transports}
            - {pkg: github.com/bwmarrin, desc: chat libraries belong in transports}
            - {pkg: github.com/dgraph-io, desc: Badger belongs in storage}
            - {pkg: github.com/hashicorp/go-plugin, desc: go-plugin belongs in plugins}
        transports:
          files: ["**/transports/**", "!$test"]
          deny:
            - {pkg: github.com/veglia-bot/veglia/plugins, desc: only cmd joins the areas}
            - {pkg: github.com/veglia-bot/veglia/storage, desc: only cmd joins the areas}
        plugins:
          files: ["**/plugins/**", "!$test"]
          deny:
            - {pkg: github.com/veglia-bot/veglia/transports, desc: only cmd joins the areas}
            - {pkg: github.com/veglia-bot/veglia/storage, desc: only cmd joins the areas}
        sdk:
          files: ["**/plugins/sdk/**"]
          deny:
            - {pkg: github.com/veglia-bot/veglia/core, desc: third parties import the SDK alone}
        storage:
          files: ["**/storage/**", "!$test"]
          deny:
            - {pkg: github.com/veglia-bot/veglia/transports, desc: only cmd joins the areas}
            - {pkg: github.com/veglia-bot/veglia/plugins, desc: only cmd joins the areas}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: locales/, linters: [misspell]}
      - {path: core/trouble/, linters: [forbidigo]}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/veglia-bot/veglia]
