"""What an answer must pass to be called reliable, and what it can have missed."""
