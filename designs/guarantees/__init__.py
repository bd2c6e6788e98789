"""What a certificate promises of an estimate: noise levels, oracle bounds, error bars."""
