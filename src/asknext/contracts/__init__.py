"""The contracts between the layers. Each is documented here and nowhere else."""
