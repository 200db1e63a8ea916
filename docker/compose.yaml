# The simulator and an agent as two containers. From a folder for the results:
#   RUN_AS="$(id -u):$(id -g)" docker compose -f CHECKOUT/docker/compose.yaml up --build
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
    volumes: ["${PWD}:/results"]
    command:
      - train
      - ${SCENARIO:-downlink-busy}
      - --agent=${AGENT:-cppo}
      - --out=${OUT:-trained}
      - --address=tcp://0.0.0.0:5555

  simulator:
    <<: *container
    depends_on: [agent]
    # This scenario is only for ns3-gym agents: ours sends its own.
    command: [sim, downlink-busy, "--agent=tcp://agent:5555"]

networks:
  # The bridge has no authentication: no port is published, and this network has no way out.
  private:
    internal: true
