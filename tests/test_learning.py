"""Each model's agent and each paper's preset learns, from a fixed seed and in a few seconds."""

from contextlib import closing

import pytest

import ns3sched
from ns3sched import agents
from ns3sched.scenario import load_scenario


def before_and_after(name, scenario, steps, preset="tuned", **settings):
    agent = getattr(agents, name)(scenario, preset=preset, seed=0, settings={"steps": steps, **settings})

    def missed():
        return ns3sched.evaluate(scenario, agent, episodes=16, overrides={"packets": 100})["miss_rate"][0]

    with closing(agent.env):
        before = missed()
        agent.learn(steps)
    return before, missed()


@pytest.mark.parametrize("name", ["CPPO", "DDQNPER"])
def test_a_streams_agent_learns_from_its_rewards_alone(name):
    scenario = load_scenario("streams-busy", {"deadline_ms": 250})
    before, after = before_and_after(name, scenario, 100_000, imitation=0)
    rule = ns3sched.evaluate(scenario, "spt", episodes=16, overrides={"packets": 100})["miss_rate"][0]
    assert after < min(0.95 * before, 0.7 * rule)


@pytest.mark.parametrize(
    ("name", "steps"), [("CPPO", 16_000), ("PPO", 16_000), ("CA2C", 6000), ("A2C", 6000), ("DQN", 3000)]
)
def test_roy_and_grosss_agents_learn_to_pick_a_place_that_holds_a_packet(name, steps):
    scenario = load_scenario("downlink-paper", {"packets": 100, "users.0.buffer_packets": 4})
    before, after = before_and_after(name, scenario, steps, "paper")
    assert before > 0.3 and after < 0.1


@pytest.mark.parametrize("name", ["DDQNPER", "DDQN"])
def test_sharmas_agents_learn(name):
    # Their own rates take minutes. With a short deadline, the rewards come sooner too.
    scenario = load_scenario("streams-paper", {"deadline_ms": 45, "size_bytes": 100, "load": 5})
    faster = {
        "learning_rate": 5e-4,
        "tau": 0.02,
        "gamma": 0.8,
        "epsilon_decay": 0.998,
        "worlds": 32,
        "train_freq": 1,
    }
    before, after = before_and_after(name, scenario, 40_000, "paper", **faster)
    assert after < 0.5 * before


def test_cppo_holds_its_lead_in_an_overloaded_cell_with_long_deadlines():
    users = {"count": 8, "rate_pps": 55, "size_bytes": 4700, "deadline_ms": 150, "snr_db": 17}
    scenario = load_scenario({"model": "cell", "blocks": 25, "packets": 400, "users": [users]})
    # Without checks, nothing hides a policy that drifts once the advice has faded.
    agent = agents.CPPO(scenario, seed=0, settings={"steps": 150_000, "worlds": 128, "n_steps": 16})
    with closing(agent.env):
        agent.learn(150_000)
    ours, rule = ns3sched.evaluate(scenario, [agent, "airtime-slack"], episodes=8)["miss_rate"]
    assert ours < 0.8 * rule
