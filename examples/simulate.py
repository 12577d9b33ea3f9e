"""Write the simulated files that the manual's examples use into the current folder."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp

rng = np.random.default_rng(0)

# Ten workers of varying care label 200 photos, five to a photo.
animals, photo = np.array(["cat", "dog", "fox"]), np.repeat(np.arange(200), 5)
truth, worker = rng.integers(3, size=200), np.concatenate([rng.choice(10, 5, replace=False) for _ in range(200)])
seen = np.where(rng.random(1000) < np.linspace(0.2, 0.9, 10)[worker], truth[photo], rng.integers(3, size=1000))
pd.DataFrame({"item": photo, "worker": worker, "answer": animals[seen]}).to_csv("votes.csv", index=False)
pd.DataFrame({"item": range(200), "value": animals[truth]}).to_csv("photos.csv", index=False)

# A network of 150 nodes in three communities.
community = np.arange(150) % 3
linked = np.triu(rng.random((150, 150)) < np.where(community == community[:, None], 0.12, 0.005), 1)
pd.DataFrame(np.argwhere(linked), columns=["source", "target"]).to_csv("edges.csv", index=False)
pd.DataFrame({"node": np.arange(150), "value": community})[linked.any(0) | linked.any(1)].to_csv(
    "communities.csv", index=False
)

# Daily readings at 25 of 30 sites.
sites = pd.DataFrame({"site": [f"s{n}" for n in range(30)], "x": rng.uniform(0, 10, 30), "y": rng.uniform(0, 10, 30)})
apart = np.hypot(*(np.subtract.outer(axis, axis) for axis in sites[["x", "y"]].to_numpy().T))
days = pd.DataFrame(rng.multivariate_normal(np.full(30, 15), 9 * np.exp(-apart / 8), 400), columns=sites.site)
days = days.iloc[:, :25].round(1).rename_axis("day")
sites.assign(cost=rng.integers(1, 4, 30)).round(2).to_csv("sites.csv", index=False)
days[:300].to_csv("history.csv")
days[300:].to_csv("later.csv")
days[300:][["s1", "s4", "s9"]].to_csv("readings.csv")

# Draws of a line's parameters, and of its height at five places.
slope, level = rng.normal(2, 0.5, 1000), rng.normal(1, 1, 1000)
heights = {f"y[{x}]": level + slope * x + rng.normal(0, 0.5, 1000) for x in range(5)}
pd.DataFrame({"slope": slope, "level": level} | heights).to_csv("draws.csv", index=False)

# A table of 3,000 rows from three clusters.
cluster = rng.integers(3, size=3000)
pd.DataFrame(4 * np.eye(3)[cluster] + rng.normal(size=(3000, 3)), columns=list("abc")).to_csv("table.csv", index=False)
pd.DataFrame({"item": range(3000), "value": np.where(cluster == 0, "faulty", "sound")}).to_csv(
    "faults.csv", index=False
)

# A chain of 100 variables, and one of four binary variables.
scipy.io.mmwrite("chain.mtx", sp.diags_array([-1, 2.01, -1], offsets=[-1, 0, 1], shape=(100, 100)))
Path("chain.uai").write_text("MARKOV\n4\n2 2 2 2\n3\n2 0 1\n2 1 2\n2 2 3\n" + "4\n3 1 1 3\n" * 3)

# Two spam filters and two LLM judges on 5,000 messages. They all tend to fail on the hard ones.
spam, hard = rng.random(5000) < 0.3, rng.random(5000) < 0.2
results = pd.DataFrame({"id": [f"m{n}" for n in range(5000)], "language": rng.choice(["de", "en", "fr"], 5000)})
for name, slips in {"model_a": 0.35, "model_b": 0.45, "judge_1": 0.2, "judge_2": 0.25}.items():
    results[name] = np.where(spam ^ (rng.random(5000) < np.where(hard, slips, 0.02)), "spam", "ham")
results.assign(text="Message " + results.id).to_csv("results.csv", index=False)
pd.DataFrame({"item": results.id, "value": np.where(spam, "spam", "ham")}).to_csv("messages.csv", index=False)

# A meadow on a 30 by 30 grid. Zinc rises toward a river along one side, and at one hot spot.
east, north = np.indices((30, 30)).reshape(2, -1) * 10
meadow = pd.DataFrame({"east": east, "north": north, "soil": rng.choice(["clay", "sand"], 900)})
zinc = 300 - east / 2 + 150 * np.exp(-((east - 200) ** 2 + (north - 100) ** 2) / 6000) + 30 * (meadow.soil == "clay")
meadow.to_csv("meadow.csv", index_label="item")
(zinc + rng.normal(0, 8, 900)).round().rename("value").sample(30, random_state=0).to_csv("zinc.csv", index_label="item")

# The settings at which a reactor could be run.
settings = pd.MultiIndex.from_product([range(150, 201, 10), range(1, 6)], names=["heat", "hours"])
settings.to_frame().to_csv("settings.csv", index=False)
