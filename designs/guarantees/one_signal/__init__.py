"""Oracle inequalities for one signal: search for dual vectors, evaluate them, bound the errors.

Throughout, S is the signal's s largest entries, v their signs, and T the ℓ₁ norm of the rest. P
projects on the span of the columns X_S, and P⊥ = I − P. docs/oracle.md has the proofs.
"""
