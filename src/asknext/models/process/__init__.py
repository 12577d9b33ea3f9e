"""What the models of rows and of nodes share: classes or numbers under one Gaussian process."""
