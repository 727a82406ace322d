# The whole service on one machine. docs/deploying.md has the steps.

x-logging: &logging
  driver: json-file
  options:
    max-size: 20m
    max-file: "5"

x-phasewatch: &phasewatch
  build:
    context: .
    args:
      TOOLCHAIN_PACKAGES: ${TOOLCHAIN_PACKAGES:-}
  env_file: [.env, secrets/phasewatch.env]
  environment:
    PHASEWATCH_DATABASE_URL: postgresql://phasewatch:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/phasewatch
    PHASEWATCH_REDIS_URL: redis://redis:6379/0
    PHASEWATCH_GITHUB_PRIVATE_KEY_FILE: /run/secrets/github-key
    PHASEWATCH_HOME: /var/lib/phasewatch
    PHASEWATCH_HEARTBEAT_FILE: /tmp/heartbeat
  secrets: [github-key]
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 20s
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges=true"]
  logging: *logging

# It starts no Python, which would disturb a timed run.
x-worker-health: &worker-health
  test: [CMD-SHELL, 'find "$$PHASEWATCH_HEARTBEAT_FILE" -mmin -1 | grep -q .']
  interval: 30s
  start_period: 60s

services:
  migrate:
    <<: *phasewatch
    command: [phasewatch, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *phasewatch
    command: [phasewatch, serve, --host, 0.0.0.0, --port, "8000"]
    # Plain HTTP, for a proxy with TLS on this machine.
    ports: ["${WEB_ADDRESS:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 30s
      timeout: 10s
      start_period: 60s

  control:
    <<: *phasewatch
    command: [phasewatch, worker, --queue, control]
    volumes: [control:/var/lib/phasewatch]
    healthcheck: *worker-health

  measure:
    <<: *phasewatch
    command: [phasewatch, worker, --queue, measure]
    # Replicas share their caches, and the locks that give a timed run the machine to itself.
    volumes: [measure:/var/lib/phasewatch]
    healthcheck: *worker-health
    # Bubblewrap needs no capability and no root. It needs to make namespaces, and to mount in them.
    security_opt:
      - no-new-privileges=true
      - seccomp=./deploy/seccomp.json
      - apparmor=${APPARMOR_PROFILE:-unconfined}
      - systempaths=unconfined

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: phasewatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, phasewatch]
      interval: 5s
      retries: 24
    restart: unless-stopped
    logging: *logging

  redis:
    image: redis:7
    # It holds only wake-up calls, which the database can repeat.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped
    logging: *logging

secrets:
  github-key:
    # With a token in place of an App, GITHUB_KEY_FILE is /dev/null.
    file: ${GITHUB_KEY_FILE:-secrets/phasewatch.pem}

volumes:
  control:
  measure:
  postgres:
