"""Each kind's options, and how they become a model. Kinds that read alike share a module."""
