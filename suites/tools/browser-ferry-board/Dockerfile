ARG EVALFARM_SANDBOX
FROM ${EVALFARM_SANDBOX}

RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends chromium \
 && rm -rf /var/lib/apt/lists/*
