# A fleet on one machine: docker compose up -d --scale worker=3. docs/fleet.md has the variables, which go into .env.
x-evalfarm: &evalfarm
  image: ${EVALFARM_IMAGE:-evalfarm}
  build:
    context: .
    dockerfile: docker/${EVALFARM_BUILD:-source}.Dockerfile
    args:
      BASE: ${EVALFARM_BASE_IMAGE:-node:22-bookworm-slim}
  init: true
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7878/healthz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
    interval: 10s
    timeout: 10s
    start_period: 5m

x-farm: &farm
  EVALFARM_REDIS: redis://:${REDIS_PASSWORD:?set it in .env, such as with openssl rand -hex 24}@redis:6379
  EVALFARM_TOKEN: ${EVALFARM_TOKEN:?set it in .env, such as with openssl rand -hex 24}

services:
  redis:
    image: ${EVALFARM_REDIS_IMAGE:-redis:7-bookworm}
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD}
      - --appendonly
      - "yes"
      - --dir
      - /data
      - --maxmemory
      - ${REDIS_MAXMEMORY:-4gb}
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    ports: ["${REDIS_PUBLISH:-127.0.0.1:6379}:6379"]
    volumes: [redis:/data]
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      start_period: 2m

  scheduler:
    <<: *evalfarm
    command: [scheduler, --listen, "0.0.0.0:7878", --store, /store]
    user: "1000"
    environment:
      <<: *farm
      EVALFARM_NOTIFY:
    ports: ["${EVALFARM_PUBLISH:-127.0.0.1:7878}:7878"]
    volumes: [store:/store]

  worker:
    <<: *evalfarm
    # They share one engine, so they do not each take the default for the whole machine.
    command: [worker, --listen, "0.0.0.0:7878", --slots, "${EVALFARM_SLOTS:-4}"]
    # With EVALFARM_ENV_FILE=.env, the workers get every variable in that file, and so any provider's key.
    env_file: ${EVALFARM_ENV_FILE:-docker/empty.env}
    environment:
      <<: *farm
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
      GEMINI_API_KEY:
      OPENROUTER_API_KEY:
      EVALFARM_OFFLINE:
    volumes:
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - ${EVALFARM_CONFIG:-/dev/null}:/config/evalfarm.yaml:ro
      - ${EVALFARM_CREDENTIALS:-/dev/null}:/config/credentials:ro
    # Time to drain.
    stop_grace_period: 15m

volumes:
  redis:
  store:
