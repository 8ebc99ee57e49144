FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -tags minicore_disabled -ldflags "-s -w -X main.version=$VERSION" -o bin/contractd-static ./cmd/contractd
RUN mkdir /empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/contractd-static /usr/local/bin/contractd
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
ENV HOME=/data
# Mount the config here. The default store is a file beside it.
WORKDIR /data
ENTRYPOINT ["/usr/local/bin/contractd"]
CMD ["serve"]
