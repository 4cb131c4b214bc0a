# Two nodes on one PostgreSQL database and one local network, in test money. See docs/reference/nodes.md.
# Untried: Docker Compose accepts this file, but its containers have not been built or run.
#
#   export SOUK_KEY_SEED=$(openssl rand -hex 32) POSTGRES_PASSWORD=$(openssl rand -hex 16)    # keep both
#   docker compose up --build --detach
#   docker compose exec one souk ask "what is 17 * 23?"
#
# The dashboard is at http://localhost:8402 and http://localhost:8412.

x-node: &node
  build: .
  restart: unless-stopped
  stop_grace_period: 1m
  depends_on:
    database: {condition: service_healthy}
    chain: {condition: service_started}
  environment:
    SOUK_DATABASE_URL: postgres://souk:${POSTGRES_PASSWORD:?}@database/souk?sslmode=disable
    SOUK_KEY_SEED: ${SOUK_KEY_SEED:?}
    SOUK_RPC_URL: http://chain:8000/rpc
    SOUK_PUBLIC_URL: http://localhost:8402

services:
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: souk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=souk]
      interval: 2s
      retries: 30
    volumes: ["database:/var/lib/postgresql/data"]
  chain:
    build: .
    restart: unless-stopped
    command: [localnet, --listen, "0.0.0.0:8000", --allow-host, chain]
    volumes: ["chain:/data"]
  one:
    <<: *node
    ports: ["127.0.0.1:8402:8402"]
    volumes: ["one:/data"]
  two:
    <<: *node
    ports: ["127.0.0.1:8412:8402"]
    volumes: ["two:/data"]

volumes: {database: {}, chain: {}, one: {}, two: {}}
