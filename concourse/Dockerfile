# The image of the Concourse resource. Build it from the repository's root:
#   docker build -f concourse/Dockerfile -t tuff-resource .
FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:trixie-slim
# Modules are fetched with git and ssh; the last also has the agent that serves private_key.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git openssh-client \
    && rm -rf /var/lib/apt/lists/*
# A build's container is new every time, so it has no record of any host's key.
RUN echo 'StrictHostKeyChecking accept-new' >/etc/ssh/ssh_config.d/resource.conf
COPY --from=build /source/target/release/terraform /usr/local/bin/terraform
RUN mkdir -p /opt/resource && for step in check in out; do ln -s /usr/local/bin/terraform "/opt/resource/$step"; done
