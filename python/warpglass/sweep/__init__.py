"""Sweeps: many simulations, planned from a study file or from Accel-Sim's definitions, and their tables."""
