# The default image of a trial. BASE is any Debian or Ubuntu image that has Node.
ARG BASE=node:22-bookworm-slim
FROM ${BASE}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates curl git patchelf procps python-is-python3 python3 python3-pip python3-pytest python3-venv \
 && rm -rf /var/lib/apt/lists/* \
 && (getent passwd 1000 || useradd --uid 1000 --home-dir /home/agent --shell /bin/bash agent) \
 && git config --system user.name agent \
 && git config --system user.email agent@localhost \
 && git config --system init.defaultBranch main

# A container is thrown away, so a test's `install` script may use pip without a virtual environment.
ENV PIP_BREAK_SYSTEM_PACKAGES=1 LANG=C.UTF-8
