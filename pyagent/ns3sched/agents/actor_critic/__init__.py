"""PPO and A2C, with and without counterfactual rewards."""
