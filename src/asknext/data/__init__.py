"""The user's tables in memory: names, places, networks and crowds."""
