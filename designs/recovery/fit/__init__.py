"""The table of explanations, the fit of one hypothesis, and the rule that compares fits."""
