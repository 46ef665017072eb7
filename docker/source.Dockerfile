# The image of the scheduler and of a worker. BASE is any Debian or Ubuntu image that has Node and npm.
ARG BASE=node:22-bookworm-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ make python3
WORKDIR /opt/evalfarm
COPY . .
# The package's own install script would also want the type checker.
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund && npm rebuild better-sqlite3 && node scripts/build.mjs

FROM ${BASE}
COPY --from=build /opt/evalfarm /opt/evalfarm
RUN ln -s /opt/evalfarm/bin/evalfarm /usr/local/bin/evalfarm && mkdir /store && chown 1000 /store
WORKDIR /config
ENTRYPOINT ["evalfarm"]
