"""The deterministic design beside random ones and a user's own, on the same signals and noise."""
