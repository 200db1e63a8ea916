"""The speed figures of every feature, through every interface."""
