# Untried: this file has not been built. docs/running.md says how to use it.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X souk/internal/platform/version.release=$VERSION" -o /out/usr/local/bin/souk . && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out /
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV PATH=/usr/local/bin SOUK_DATA=/data XDG_CACHE_HOME=/data/cache SQLITE_TMPDIR=/data
VOLUME /data
EXPOSE 8402
ENTRYPOINT ["souk"]
CMD ["serve", "--listen", "0.0.0.0:8402"]
