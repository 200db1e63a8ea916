"""The speed figures: every feature, through every interface, beside its target."""
