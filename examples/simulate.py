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

# Two pollutants at 12 stations, as an agency would ship them. One reading in fifty failed.
stations = pd.DataFrame({"lon": rng.uniform(7, 9, 12), "lat": rng.uniform(49, 51, 12)}).round(3)
near = np.exp(-np.hypot(*(np.subtract.outer(axis, axis) for axis in stations.to_numpy().T)) / 2)
dust, fumes = rng.multivariate_normal(np.zeros(12), near, (2, 365)).reshape(2, -1)
air = pd.DataFrame({"date": pd.date_range("2025-01-01", periods=365).repeat(12)})
air = air.join(
    stations.set_axis([f"st{n:02}" for n in range(12)])
    .reset_index(names="station")
    .iloc[air.index % 12]
    .set_axis(air.index)
)
air["pm10"], air["no2"] = np.exp(3 + dust / 2).round(1), np.exp(2.5 + (dust + fumes) / 3).round(1)
air.assign(pm10=air.pm10.mask(rng.random(len(air)) < 0.02, -999)).to_csv("air.csv", index=False)

# The faults of a pump, their symptoms, and what it costs to look.
Path("pump.bif").write_text("""network pump { }
variable bearing { type discrete [ 2 ] { worn, sound }; }
variable intake { type discrete [ 2 ] { blocked, clear }; }
variable noise { type discrete [ 2 ] { loud, normal }; }
variable flow { type discrete [ 2 ] { low, normal }; }
variable heat { type discrete [ 3 ] { hot, warm, cool }; }
variable oil { type discrete [ 2 ] { metal, clean }; }
probability ( bearing ) { table 0.1, 0.9; }
probability ( intake ) { table 0.2, 0.8; }
probability ( noise | bearing, intake ) {
  (worn, blocked) 0.95, 0.05; (worn, clear) 0.8, 0.2; (sound, blocked) 0.6, 0.4; (sound, clear) 0.03, 0.97; }
probability ( flow | intake ) { (blocked) 0.9, 0.1; (clear) 0.05, 0.95; }
probability ( heat | bearing ) { (worn) 0.5, 0.4, 0.1; (sound) 0.05, 0.25, 0.7; }
probability ( oil | bearing ) { (worn) 0.9, 0.1; (sound) 0.02, 0.98; }
""")
Path("findings.csv").write_text("item,value\nnoise,loud\n")
Path("tests.csv").write_text("item,cost,allowed\nflow,10,yes\nheat,25,yes\noil,200,yes\nintake,0,no\n")

# The net benefit of a drug for each patient, at 30,000 for a year in good health.
trial = pd.DataFrame({"response": rng.beta(12, 18, 5000), "years": rng.gamma(8, 0.1, 5000)})
trial["harm"], trial["stay"] = rng.beta(2, 38, 5000), rng.normal(4000, 800, 5000)
benefit = 30_000 * (trial.response * trial.years - trial.harm) - 7500 - trial.stay / 2
trial.assign(usual_care=-trial.stay, new_drug=benefit - 1500).round(4).to_csv("trial.csv", index=False)

# A caretaker's notes.
faults = [
    "water on the floor",
    "a drip",
    "a wet patch",
    "a loud rattle",
    "a hum",
    "no light",
    "a blown fuse",
    "a dead socket",
]
spots = ["by the boiler", "in the hall", "near the fan", "under the stairs", "in the kitchen"]
pd.DataFrame({"text": [f"{fault} {spot}" for fault in faults for spot in spots]}).to_csv("notes.csv", index=False)

# A reactor's yield at eight of its settings.
heat, hours = settings.to_frame().to_numpy().T
yields = pd.Series(80 - ((heat - 180) / 10) ** 2 - 2 * (hours - 3.5) ** 2 + rng.normal(0, 1, 30), name="value")
yields[::4].round(1).to_csv("yields.csv", index_label="item")

# A literature search with 300 made-up records. One in fifteen is a trial of aspirin.
drugs, ills = ["insulin", "statins", "warfarin", "exercise", "zinc"], ["stroke", "asthma", "gout", "migraine"]
wanted, records = np.arange(300) % 15 == 7, []
for is_wanted in wanted:
    drug, study = ("aspirin", "trial") if is_wanted else (rng.choice(drugs), rng.choice(["trial", "survey", "review"]))
    title, size = f"A {study} of {drug} for {rng.choice(ills)}", rng.integers(20, 900)
    records.append(f"TY  - JOUR\nTI  - {title}\nAB  - We report on {size} patients who had {drug}.\nER  - \n")
Path("papers.ris").write_text("\n".join(records))
Path("topic.csv").write_text("class,description\ninclude,trials of aspirin\nexclude,\n")
decisions = pd.Series(np.where(wanted, "include", "exclude"), name="value")
decisions.to_csv("papers-truth.csv", index_label="item")
