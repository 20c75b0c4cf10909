# The image that OpenSandbox runs for Athena. check.sh tries every tool in it.

# agent-browser's npm package holds both its native programs and its guides.
FROM node:22-slim AS browser
ARG TARGETARCH
ARG AGENT_BROWSER_VERSION=0.41.2
ARG AGENT_BROWSER_SHA512=fda802281e6bc351042bc48a5a8e3389dedae643b095c96a00b0b43f773af5bb89bca761ae5fdd26429d7cba8619a88d21b5b345daaa4f43f16559305447f67e
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
WORKDIR /build
RUN tarball=$(npm pack --silent "agent-browser@${AGENT_BROWSER_VERSION}") \
 && echo "${AGENT_BROWSER_SHA512}  ${tarball}" | sha512sum --check \
 && tar -xzf "${tarball}" \
 && install -D -m 755 "package/bin/agent-browser-linux-${TARGETARCH/amd64/x64}" /opt/agent-browser/agent-browser \
 && cp -r package/skill-data package/LICENSE /opt/agent-browser/

FROM debian:13-slim
# Debian keeps only the newest build of each package, so the release is the pin, and apt checks its signatures.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      bind9-dnsutils ca-certificates chromium curl fd-find ffmpeg file fonts-liberation fonts-noto-color-emoji git jq \
      openssh-client procps python3 python3-venv ripgrep rsync tree unzip wget xz-utils zip \
 && rm -rf /var/lib/apt/lists/* \
 && ln -s /usr/bin/fdfind /usr/local/bin/fd

ENV PATH=/opt/python/bin:$PATH LANG=C.UTF-8 MPLBACKEND=Agg
COPY requirements.txt /opt/requirements.txt
# An old execd passes over a kernel named python3, so it is registered under a second name.
RUN python3 -m venv /opt/python \
 && pip install --no-cache-dir --require-hashes -r /opt/requirements.txt \
 && python -m ipykernel install --sys-prefix --name python

COPY --from=browser /opt/agent-browser /opt/agent-browser
WORKDIR /workspace
