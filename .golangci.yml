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
    # One rule for each layer of docs/architecture.md, from the top: a layer imports only itself and those below.
    # Tests, and the packages that only tests use, may reach upward for their fixtures.
    depguard:
      rules:
        commands:
          files: ["**/internal/cli/**", "!$test"]
          deny:
            - {pkg: souk/internal/testkit, desc: it is for tests only}
        backend:
          list-mode: lax
          files: ["**/backend/**", "!$test", "!**/*test/*.go"]
          deny: &upward [{pkg: souk/, desc: a layer imports only from those below it}]
          allow: [souk/backend, souk/dashboard, souk/internal/audit, souk/manager, souk/agents, souk/internal/games,
                  souk/internal/market, souk/internal/payment, souk/x402, souk/internal/ops, souk/internal/chain,
                  souk/internal/platform, souk/internal/model, souk/contracts, souk/migrations]
        dashboard:
          list-mode: lax
          files: ["**/dashboard/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/dashboard, souk/internal/audit, souk/manager, souk/agents, souk/internal/games,
                  souk/internal/market, souk/internal/payment, souk/x402, souk/internal/ops, souk/internal/chain,
                  souk/internal/platform, souk/internal/model, souk/contracts, souk/migrations]
        audit:
          list-mode: lax
          files: ["**/internal/audit/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/internal/audit, souk/manager, souk/agents, souk/internal/games, souk/internal/market,
                  souk/internal/payment, souk/x402, souk/internal/ops, souk/internal/chain, souk/internal/platform,
                  souk/internal/model, souk/contracts, souk/migrations]
        manager:
          list-mode: lax
          files: ["**/manager/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/manager, souk/internal/market, souk/internal/payment, souk/x402, souk/internal/ops,
                  souk/internal/chain, souk/internal/platform, souk/internal/model, souk/contracts, souk/migrations]
        agents:
          list-mode: lax
          files: ["**/agents/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/agents, souk/internal/market, souk/internal/payment, souk/x402, souk/internal/ops,
                  souk/internal/chain, souk/internal/platform, souk/internal/model, souk/contracts, souk/migrations]
        games:
          list-mode: lax
          files: ["**/internal/games/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/internal/games, souk/internal/market, souk/internal/payment, souk/x402, souk/internal/ops,
                  souk/internal/chain, souk/internal/platform, souk/internal/model, souk/contracts, souk/migrations]
        market:
          list-mode: lax
          files: ["**/internal/market/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/internal/market, souk/internal/payment, souk/x402, souk/internal/ops, souk/internal/chain,
                  souk/internal/platform, souk/internal/model, souk/contracts, souk/migrations]
        payment:
          list-mode: lax
          files: ["**/internal/payment/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/internal/payment, souk/x402, souk/internal/ops, souk/internal/chain, souk/internal/platform,
                  souk/internal/model, souk/contracts, souk/migrations]
        x402:
          list-mode: lax
          files: ["**/x402/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/x402, souk/internal/chain, souk/internal/platform, souk/internal/model, souk/contracts,
                  souk/migrations]
        ops:
          list-mode: lax
          files: ["**/internal/ops/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/internal/ops, souk/internal/chain, souk/internal/platform, souk/internal/model, souk/contracts,
                  souk/migrations]
        chain:
          list-mode: lax
          files: ["**/internal/chain/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/internal/chain, souk/internal/platform, souk/internal/model, souk/contracts, souk/migrations]
        platform:
          list-mode: lax
          files: ["**/internal/platform/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/internal/platform, souk/internal/model, souk/contracts, souk/migrations]
        model:
          list-mode: lax
          files: ["**/internal/model/**", "${config-path}/contracts/**", "**/migrations/**", "!$test", "!**/*test/*.go"]
          deny: *upward
          allow: [souk/internal/model, souk/contracts, souk/migrations]
        # Three rules within a layer.
        x402-knows-no-chain:
          files: ["**/x402/*.go", "!$test"]
          deny:
            - {pkg: souk/internal/chain, desc: the protocol has no chain in it}
            - {pkg: souk/x402/stellar, desc: schemes plug into the protocol}
            - {pkg: github.com/stellar, desc: the protocol has no chain in it}
        only-the-bridge-joins-a-game-to-the-market:
          files: ["**/internal/games/**", "!**/internal/games/bridge/**", "!$test"]
          deny:
            - {pkg: souk/internal/market, desc: go through the bridge}
            - {pkg: souk/internal/payment, desc: go through the bridge}
            - {pkg: souk/internal/chain, desc: go through the bridge}
            - {pkg: souk/x402, desc: go through the bridge}
        rules-are-pure:
          files: ["**/internal/games/{city,plaza,arena,toolzero}/*.go", "!$test"]
          deny:
            - {pkg: math/rand, desc: chance comes from world.Dice}
            - {pkg: crypto/rand, desc: chance comes from world.Dice}
            - {pkg: time, desc: time comes from the keeper's events}
            - {pkg: os, desc: rules do no I/O}
            - {pkg: net, desc: rules do no I/O}
            - {pkg: souk/internal/platform/store, desc: rules do no I/O}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [bodyclose]}

formatters:
  enable: [gofmt]
