# Put POSTGRES_PASSWORD and SIZETRACK_SECRET_KEY in .env; docs/deployment.md says how.
name: sizetrack

x-environment: &environment
  DATABASE_URL: postgres://sizetrack:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/sizetrack
  CELERY_BROKER_URL: redis://redis:6379/0
  SIZETRACK_SECRET_KEY: ${SIZETRACK_SECRET_KEY:?set it in .env}
  SIZETRACK_BASE_URL: ${SIZETRACK_BASE_URL:-http://127.0.0.1:8000}
  SIZETRACK_ALLOWED_HOSTS: web ${SIZETRACK_ALLOWED_HOSTS:-} # so that Prometheus can ask web:8000
  SIZETRACK_SLACK_WEBHOOK_URL: ${SIZETRACK_SLACK_WEBHOOK_URL:-}
  SIZETRACK_REQUIRE_LOGIN: ${SIZETRACK_REQUIRE_LOGIN:-} # 0 makes the site public
  SIZETRACK_TRUSTED_PROXY: ${SIZETRACK_TRUSTED_PROXY:-}

x-sizetrack: &sizetrack
  build: .
  init: true
  restart: unless-stopped
  environment: *environment
  env_file: # any further setting, and pip's
    - path: .env
      required: false
  volumes:
    - /data # scratch space, one for each container
    - ${SIZETRACK_CLONES:-./clones}:/clones:ro # git clones, for suspects
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-worker-health: &worker-health
  test: [CMD, sizetrack, worker, --ping]
  interval: 60s
  timeout: 30s
  start_period: 30s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: sizetrack
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sizetrack]
      interval: 5s
      retries: 12

  redis: # it holds nothing that must survive
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

  migrate:
    <<: *sizetrack
    command: [sizetrack, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *sizetrack
    command: [sizetrack, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${SIZETRACK_PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 30s
      timeout: 20s
      start_period: 30s

  worker: # polls and alerts
    <<: *sizetrack
    command: [sizetrack, worker, --queues, celery, --concurrency, "3"]
    healthcheck: *worker-health

  measurer: # for more: docker compose up --scale measurer=4
    <<: *sizetrack
    command: [sizetrack, worker, --queues, measure, --concurrency, "1"]
    stop_grace_period: 2m
    healthcheck: *worker-health

  beat:
    <<: *sizetrack
    command: [sizetrack, beat]

volumes:
  postgres:
