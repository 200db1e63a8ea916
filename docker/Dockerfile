# From the checkout's root:  docker build -f docker/Dockerfile -t ns3sched .
# BASE must be Debian 12: the run-time packages below carry its library versions in their names.
ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BASE} AS tools
# PyPI's torch brings gigabytes of CUDA, so the CPU build goes in first and satisfies the requirement.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates cmake cppzmq-dev g++ libprotobuf-dev libzmq3-dev make protobuf-compiler python3-venv \
    && python3 -m venv /opt/ns3sched \
    && /opt/ns3sched/bin/pip install --no-cache-dir --no-deps --index-url "${TORCH_INDEX}" torch==2.13.0+cpu \
    && rm -r /opt/ns3sched/lib/python3*/site-packages/torch/include

FROM tools AS build
COPY . /src
RUN /opt/ns3sched/bin/pip install --no-cache-dir /src

FROM ${BASE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libprotobuf32 libzmq5 python3 \
    && rm -r /var/lib/apt/lists/* \
    && useradd --uid 1000 --no-create-home --home-dir /tmp ns3sched \
    && install -d -o ns3sched -g ns3sched /results
# `--user` may name an id that has no account here; torch and matplotlib still need a name and a home.
ENV PATH=/opt/ns3sched/bin:/usr/local/bin:/usr/bin:/bin USER=ns3sched HOME=/tmp
USER 1000:1000
WORKDIR /results
ENTRYPOINT ["ns3sched"]
CMD ["--help"]
COPY --from=build /opt/ns3sched /opt/ns3sched
