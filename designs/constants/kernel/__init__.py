"""Vectors γ with Xγ = 0: how they are found, and how they are proved to lie in the kernel."""
