# As source.Dockerfile, with no network: it takes what scripts/setup has built in this clone, on Linux with BASE's Node.
ARG BASE=evalfarm-base:local

FROM ${BASE}
COPY . /opt/evalfarm
RUN ln -s /opt/evalfarm/bin/evalfarm /usr/local/bin/evalfarm && mkdir /store && chown 1000 /store
WORKDIR /config
ENTRYPOINT ["evalfarm"]
