"""The sensors model's constant. benchmarks/defaults.py shows its sensitivity."""

# The sd of the log of the factor by which the future's error differs from the past's, beyond what its blocks show.
DRIFT = 0.12
