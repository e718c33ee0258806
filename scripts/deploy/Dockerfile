# From the top of the source: docker build -f scripts/deploy/Dockerfile -t bole:local .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make install VERSION="$VERSION" DESTDIR=/out

FROM debian:bookworm-slim
# curl is for health checks. Debian drops old versions, so a pinned one would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /data/bole-data
COPY --from=build /out/ /
USER 10001:10001
# The default -data_dir is then /data/bole-data.
WORKDIR /data
VOLUME /data/bole-data
EXPOSE 4678 5678
ENTRYPOINT ["bole"]
CMD ["help"]
