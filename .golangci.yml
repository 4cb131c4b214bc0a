version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.Closer).Close
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^llms\.(CountTokens|CalculateMaxTokens)$
          msg: downloads a vocabulary at run time
    # The layers of docs/architecture.md. Tests may reach upward for their fixtures.
    depguard:
      rules:
        x402-knows-no-chain:
          files: ["**/x402/*.go", "!$test"]
          deny:
            - {pkg: souk/internal/stellar, desc: the protocol has no chain in it}
            - {pkg: souk/x402/stellar, desc: schemes plug into the protocol}
            - {pkg: github.com/stellar, desc: the protocol has no chain in it}
        foundations:
          list-mode: lax
          files:
            - "**/internal/{capability,session,money,llm,outbound,plaintext,worker,stellar,store,datadir}/**"
            - "!$test"
          deny:
            - {pkg: souk/, desc: foundations import only each other}
          allow:
            - souk/internal/capability
            - souk/internal/keylock
            - souk/internal/money
            - souk/internal/pace
            - souk/internal/outbound
            - souk/internal/plaintext
            - souk/internal/session
            - souk/internal/store
            - souk/internal/migrations
            - souk/internal/version
        payments:
          files:
            - "**/x402/**"
            - "**/internal/{localnet,registry,catalog,buyer,seller}/**"
            - "!$test"
          deny:
            - {pkg: souk/internal/hire, desc: hiring builds on payments}
        below-the-manager:
          files: ["**/x402/**", "**/agents/**", "**/internal/{localnet,registry,catalog,buyer,seller,hire}/**", "!$test"]
          deny:
            - {pkg: souk/internal/manager, desc: the manager is above this package}
        below-the-workers:
          files: ["**/x402/**", "**/manager/**", "**/internal/{localnet,registry,catalog,buyer,seller,hire}/**", "!$test"]
          deny:
            - {pkg: souk/internal/agents, desc: workers are reached over HTTP}
        below-the-reports:
          files: ["**/x402/**", "**/manager/**", "**/agents/**", "**/internal/{localnet,registry,catalog,buyer,seller,hire}/**", "!$test"]
          deny:
            - {pkg: souk/internal/audit, desc: the audit reads what this package writes}
            - {pkg: souk/internal/report, desc: reports read what this package writes}
            - {pkg: souk/internal/trials, desc: trials plug in through hire.Referee}
            - {pkg: souk/internal/dashboard, desc: only the node serves pages}
        worlds-know-no-market:
          list-mode: lax
          files: ["**/internal/{world,town,arenas}/**", "!$test"]
          deny:
            - {pkg: souk/, desc: only the bridge joins a world to the market}
          allow:
            - souk/internal/world
            - souk/internal/town
            - souk/internal/store
            - souk/internal/client
            - souk/internal/wire
            - souk/internal/llm
            - souk/internal/pace
            - souk/internal/plaintext
            - souk/internal/version
        rules-are-pure:
          files: ["**/internal/world/{city,plaza,arena,toolzero}/*.go", "!$test"]
          deny:
            - {pkg: math/rand, desc: chance comes from world.Dice}
            - {pkg: crypto/rand, desc: chance comes from world.Dice}
            - {pkg: time, desc: time comes from the keeper's events}
            - {pkg: os, desc: rules do no I/O}
            - {pkg: net, desc: rules do no I/O}
            - {pkg: souk/internal/store, desc: rules do no I/O}
        the-market-knows-no-world:
          files: ["**/x402/**", "**/manager/**", "**/agents/**", "**/internal/{localnet,registry,catalog,buyer,seller,hire}/**", "!$test"]
          deny:
            - {pkg: souk/internal/world, desc: the market learns of the city from the chain}
            - {pkg: souk/internal/town, desc: the market learns of the city from the chain}
            - {pkg: souk/internal/bridge, desc: the market learns of the city from the chain}
        below-the-node:
          files: ["!**/backend/**", "!**/internal/cli/**", "!**/internal/souktest/**", "!**/main.go", "!$test"]
          deny:
            - {pkg: souk/internal/backend, desc: only commands use the node}
            - {pkg: souk/internal/cli$, desc: only main uses the commands}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [bodyclose]}

formatters:
  enable: [gofmt]
