FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -tags minicore_disabled -ldflags "-s -w -X main.version=$VERSION" -o bin/contractd-static ./cmd/contractd

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/bin/contractd-static /usr/local/bin/contractd
USER 65532:65532
# Mount the config here. The default store is a file beside it.
WORKDIR /home/nonroot
ENTRYPOINT ["contractd"]
CMD ["serve"]
