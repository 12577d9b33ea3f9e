"""One Gaussian process for rows, places and nodes: kernels that add, two likelihoods, and rivals by evidence."""
