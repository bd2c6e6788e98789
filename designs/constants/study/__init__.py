"""What the constants share: facts about one design, programs, proofs and witnesses."""
