# The simulator and an agent as two containers. From the checkout:
#   RUN_AS="$(id -u):$(id -g)" docker compose -f docker/compose.yaml up --build
name: ns3sched

x-container: &container
  image: ns3sched
  pull_policy: never
  networks: [private]

services:
  agent:
    <<: *container
    build:
      context: ..
      dockerfile: docker/Dockerfile
    user: ${RUN_AS:-1000:1000}
    volumes:
      - type: bind
        source: ${FOLDER:-..}
        target: /results
    command:
      - train
      - ${SCENARIO:-downlink-busy}
      - --agent=${AGENT:-cppo}
      - --out=${OUT:-results/trained}
      - --address=tcp://0.0.0.0:5555
    healthcheck:
      # Whether port 5555 (15B3) is listening (0A).
      test: [CMD, grep, -q, ":15B3 00000000:0000 0A", /proc/net/tcp]
      interval: 1s
      retries: 300

  simulator:
    <<: *container
    # A simulator waits for its agent for ever, so it must not start if the agent has refused to.
    depends_on:
      agent:
        condition: service_healthy
    # This scenario is only for ns3-gym agents: ours sends its own.
    command: [sim, downlink-busy, "--agent=tcp://agent:5555"]

networks:
  # The bridge has no authentication: no port is published, and this network has no way out.
  private:
    internal: true
