ARG NODE_IMAGE=docker.io/library/node:24-bookworm
# It has git and the public certificate authorities. To pin or carry npm packages, name an image with Node instead.
ARG BASE_IMAGE=docker.io/library/buildpack-deps:bookworm-scm

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/build-binary.mjs

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title=skilloci org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /src/build/skilloci /usr/local/bin/
COPY --from=build /src/LICENSE /src/build/THIRD-PARTY-LICENSES.txt /usr/local/share/doc/skilloci/
RUN mkdir -p /work /home/skilloci && chown 1000:1000 /work /home/skilloci
ENV HOME=/home/skilloci
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
WORKDIR /work
ENTRYPOINT ["skilloci"]
CMD ["--help"]
