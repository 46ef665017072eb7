# The image of the scheduler and of a worker. BASE is any Debian or Ubuntu image that has Node and npm.
ARG BASE=node:22-bookworm-slim

FROM ${BASE} AS common
WORKDIR /opt/evalfarm
COPY package.json ./
COPY bin bin
COPY agents agents
COPY docker docker
COPY suites suites
COPY packages/cli/templates packages/cli/templates
COPY packages/cli/proof packages/cli/proof
RUN ln -s /opt/evalfarm/bin/evalfarm /usr/local/bin/evalfarm && mkdir /config /store && chown 1000 /store
ENTRYPOINT ["evalfarm"]

# Needs no network: it takes what scripts/setup has built in this clone, which must be on Linux with BASE's Node.
FROM common AS prebuilt
COPY node_modules node_modules
COPY packages/cli/dist packages/cli/dist
WORKDIR /config

FROM ${BASE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ make python3
WORKDIR /opt/evalfarm
COPY package.json package-lock.json .npmrc ./
COPY packages packages
COPY scripts/build.mjs scripts/
RUN npm ci --omit=dev --no-audit --no-fund && node scripts/build.mjs

FROM common AS source
COPY --from=build /opt/evalfarm/node_modules node_modules
COPY --from=build /opt/evalfarm/packages/cli/dist packages/cli/dist
WORKDIR /config
