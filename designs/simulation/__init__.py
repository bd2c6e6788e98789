"""Seeded trials: signals, noises, the runner, and confidence intervals."""
