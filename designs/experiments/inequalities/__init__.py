"""The oracle experiment: draw trials, judge each fit against its bounds, and report."""
