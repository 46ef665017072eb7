# The image of the scheduler and of a worker. BASE is any Debian or Ubuntu image that has Node and npm.
ARG BASE=node:22-bookworm-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ make python3
WORKDIR /opt/evalfarm
COPY . .
RUN npm ci --omit=dev --no-audit --no-fund && node scripts/build.mjs

FROM ${BASE}
COPY --from=build /opt/evalfarm /opt/evalfarm
RUN ln -s /opt/evalfarm/bin/evalfarm /usr/local/bin/evalfarm && mkdir /store && chown 1000 /store
WORKDIR /config
ENTRYPOINT ["evalfarm"]
