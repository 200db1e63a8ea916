"""DQN, double DQN, and double DQN with prioritized replay."""
