"""The learning agents, and the base of a user's network. They load on first use, since they import torch."""

lazy from ns3sched.agents.actor_critic.algorithm import A2C, CA2C, CPPO, PPO
lazy from ns3sched.agents.dqn.algorithm import DDQN, DDQNPER, DQN
lazy from ns3sched.agents.features import Features
lazy from ns3sched.agents.network import Network

__all__ = ["A2C", "CA2C", "CPPO", "DDQN", "DDQNPER", "DQN", "PPO", "Features", "Network"]
