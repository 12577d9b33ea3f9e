"""What is asked: outcomes, known values, the terms of items, and picks."""
