# From the checkout's root:  docker build -f docker/Dockerfile -t ns3sched .
# BASE must be Debian 12 with Python 3.15: the run-time packages below carry Debian's versions in their names.
ARG BASE=docker.io/library/python:3.15-slim-bookworm

FROM ${BASE} AS build
# "wheel" is the ns-3 project's 3.44, which exists for x86-64 only, and "system" is Debian's 3.37.
ARG NS3=auto
RUN case "${NS3}:$(uname -m)" in \
        auto:x86_64 | wheel:x86_64) ns3= ; touch /ns3-packages ;; \
        auto:* | system:*) ns3="libns3-dev libgsl-dev libsqlite3-dev"; echo libns3.37 > /ns3-packages ;; \
        *) echo "NS3 must be auto, system or, on x86-64, wheel" >&2; exit 1 ;; \
    esac \
    && apt-get update \
    && apt-get install --yes --no-install-recommends ${ns3} ca-certificates cmake cppzmq-dev g++ \
        libprotobuf-dev libzmq3-dev ninja-build nlohmann-json3-dev protobuf-compiler \
    && python3 -m venv /opt/ns3sched

ARG TORCH_INDEX=
ENV PIP_NO_CACHE_DIR=1
COPY pyproject.toml /src/
COPY scripts/install-cpu-torch /src/scripts/
RUN bash /src/scripts/install-cpu-torch /opt/ns3sched/bin/python \
    && rm -r /opt/ns3sched/lib/python3*/site-packages/torch/include

COPY . /src
RUN if [ -s /ns3-packages ]; then export CMAKE_ARGS=-DNS3SCHED_SYSTEM_NS3=ON; fi \
    && /opt/ns3sched/bin/pip install /src

FROM ${BASE}
COPY --from=build /ns3-packages /
RUN apt-get update \
    && apt-get install --yes --no-install-recommends $(cat /ns3-packages) libprotobuf32 libzmq5 tini \
    && rm -r /ns3-packages /var/lib/apt/lists/* \
    && useradd --uid 1000 --no-create-home --home-dir /tmp ns3sched \
    && install -d -o ns3sched -g ns3sched /results
# `--user` may name an id that has no account here; torch and matplotlib still need a name and a home.
ENV PATH=/opt/ns3sched/bin:/usr/local/bin:/usr/bin:/bin USER=ns3sched HOME=/tmp
USER 1000:1000
WORKDIR /results
# Process 1 ignores every signal that it does not handle, so tini takes that place and passes them on.
ENTRYPOINT ["tini", "-s", "--", "ns3sched"]
CMD ["--help"]
COPY --from=build /opt/ns3sched /opt/ns3sched
