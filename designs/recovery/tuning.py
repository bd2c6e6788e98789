"""The statistical constants of `recover` that follow neither from η nor from a size.

The penalties are quantiles. The rest were chosen on the rows of scripts/recover_reliability.py, as
round values that keep every row's wrong answers within 2% and lose the fewest right ones.
"""

ETA_SHARE = 0.2
"""Five things can each make a reliable answer wrong, and each may take this share of η: a false
entry, a missed one, a wrong column in place of the right one, a sound reading that is set aside,
and an estimate of the noise that is too low."""
FALSE_ALARMS = 5e-4
"""How often a test of the residuals may doubt a right answer."""
SHAPE_PENALTY = 12.0
"""A background or a leak that is not there gains this much once in 2,000 times."""
GROWTH_PENALTY = 10.0
"""Constant noise gains this much from a growth about once in 1,000 times."""

EXTRA_ENTRIES = 2
"""A rival may have this many more entries than the answer."""
LOOKAHEAD = 6
"""How many columns a search adds on trial when none is worth its place alone."""
MAX_LEAK = 0.5
"""The largest share of a reading that is taken for a leak into its neighbour."""
MAX_RELATIVE_NOISE = 0.5
"""Noise that grows may reach this share of the largest reading."""
TRIAL_GAIN_ERROR = 0.2
"""The relative noise at which a search for growing noise starts afresh."""

FAINT = 1.75
"""Up to this many times the threshold, an entry can be left unlisted and the limit stays useful."""
CLEAR = 2.0
"""Above this many times the threshold, an entry is rarely one that chance has made."""
WELL_ABOVE_THE_NOISE, FAR_ABOVE_THE_NOISE = 15.0, 50.0
"""In standard errors. No fit by wrong columns under growing noise was seen near the second."""
READINGS_TO_TRUST = 40
"""With this many readings to spare, an estimated noise level doubles the threshold for listing."""
