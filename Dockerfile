# errand's programs and libraries, with the orders example. See docs/docker.md.

# Debian's librdkafka is too old for SCRAM on Kafka 4, and lacks years of fixes to rebalancing.
FROM mambaorg/micromamba:2 AS librdkafka
USER root
RUN micromamba create --yes --quiet --prefix /opt/conda-forge -c conda-forge 'librdkafka>=2.12'
# Debian has every other library that it links.
RUN mkdir /opt/librdkafka && cd /opt/conda-forge/lib && cp librdkafka.so.1 libsasl2.so.3 /opt/librdkafka

FROM debian:12-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends \
    gcc libc6-dev meson ninja-build pkgconf libglib2.0-dev libsqlite3-dev libyaml-dev \
    libjansson-dev libmicrohttpd-dev libcurl4-openssl-dev librdkafka-dev
WORKDIR /src
COPY . .
RUN meson setup build --prefix /opt/errand --libdir lib --strip -Dkafka=enabled -Dtests=disabled \
    && meson install -C build \
    && cp -r examples/orders /opt/orders && cp build/examples/orders/points.so /opt/orders

FROM debian:12-slim
RUN apt-get update && apt-get install --yes --no-install-recommends \
    ca-certificates tzdata libglib2.0-0 libsqlite3-0 libyaml-0-2 libjansson4 \
    libmicrohttpd12 libcurl4 libssl3 liblz4-1 libzstd1 zlib1g \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --home-dir /data errand && install -d -o errand /data
COPY --from=librdkafka /opt/librdkafka /opt/errand/lib
COPY --from=build /opt/errand /opt/errand
COPY --from=build /opt/orders /opt/orders
ENV PATH=/opt/errand/bin:/opt/orders:/usr/local/bin:/usr/bin:/bin
USER 10001
WORKDIR /data
CMD ["errand-worker"]
