"""The Q-network of Roy and Gross's DQN."""

from torch import nn

from ns3sched.agents.place_network import PlaceNetwork


class ReluPlaceNetwork(PlaceNetwork):
    """Their actor, with the activation that Stable-Baselines3 gives a Q-network."""

    activation = nn.ReLU
