"""Made-up data, for the jobs that no small public set shows."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import expit

Files = dict[str, pd.DataFrame | str]

_PUMP = """network pump { }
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
"""


def _by_position(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"item": range(len(values)), "value": values})


def crowd() -> Files:
    """Twelve workers of varying care name the animal in 600 photos, three to a photo. Some photos are dark."""
    rng, animals = np.random.default_rng(0), np.array(["deer", "dog", "fox"])
    names = np.array([f"photo-{number:03}" for number in range(600)])
    truth, dark = rng.choice(3, 600, p=[0.5, 0.2, 0.3]), rng.random(600) < 0.2
    photo, worker = np.repeat(np.arange(600), 3), np.argsort(rng.random((600, 12)), axis=1)[:, :3].ravel()
    careful = rng.random(1800) < np.linspace(0.95, 0.35, 12)[worker] * np.where(dark[photo], 0.7, 1)
    answer = np.where(careful, truth[photo], rng.integers(3, size=1800))
    votes = {"item": names[photo], "worker": [f"w{number + 1:02}" for number in worker], "answer": animals[answer]}
    return {"crowd.csv": pd.DataFrame(votes), "crowd-truth.csv": pd.DataFrame({"item": names, "value": animals[truth]})}


def benchmark() -> Files:
    """Thirty models pass or fail 800 questions, as in item response theory. The new one is abler than any of them."""
    rng = np.random.default_rng(0)
    ability, difficulty = np.r_[np.linspace(-2, 0.5, 30), 1], rng.normal(0, 2.5, (800, 1))
    passed = (rng.random((800, 31)) < expit(ability - difficulty)).astype(int)
    scores = pd.DataFrame(passed, pd.Index([f"q{number:03}" for number in range(800)], name="item"))
    new = scores.pop(30).rename("value")
    return {"scores.csv": scores.add_prefix("model_").reset_index(), "scores-truth.csv": new.reset_index()}


def parts() -> Files:
    """Three measurements of 3,000 parts, which form three clusters. Those of one are faulty."""
    rng = np.random.default_rng(0)
    cluster = rng.integers(3, size=3000)
    table = pd.DataFrame(4 * np.eye(3)[cluster] + rng.normal(size=(3000, 3)), columns=list("abc")).round(3)
    return {"parts.csv": table, "parts-truth.csv": _by_position(np.where(cluster == 0, "faulty", "sound"))}


def network() -> Files:
    """150 nodes in three communities."""
    community = np.array(["red", "green", "blue"] * 50)
    chance = np.where(community == community[:, None], 0.12, 0.005)
    edges = np.argwhere(np.triu(np.random.default_rng(0).random((150, 150)) < chance, 1))
    truth = _by_position(community).iloc[np.unique(edges)]
    return {"edges.csv": pd.DataFrame(edges, columns=["source", "target"]), "edges-truth.csv": truth}


def meadow() -> Files:
    """A grid of 30 by 30 places. Zinc rises toward a river along one side, at one hot spot, and on clay."""
    rng = np.random.default_rng(0)
    east, north = np.indices((30, 30)).reshape(2, -1) * 10
    soil, spot = rng.choice(["clay", "sand"], 900), np.exp(-((east - 200) ** 2 + (north - 100) ** 2) / 6000)
    zinc = 300 - east / 2 + 150 * spot + 30 * (soil == "clay") + rng.normal(0, 8, 900)
    places = pd.DataFrame({"item": range(900), "east": east, "north": north, "soil": soil})
    return {"meadow.csv": places, "zinc.csv": _by_position(zinc.round()).sample(30, random_state=0)}


def reactor() -> Files:
    """The settings at which it could be run, and its yield at eight of them."""
    settings = pd.MultiIndex.from_product([range(150, 201, 10), range(1, 6)], names=["heat", "hours"]).to_frame(False)
    heat, hours = settings.to_numpy().T
    yields = 80 - ((heat - 180) / 10) ** 2 - 2 * (hours - 3.5) ** 2 + np.random.default_rng(0).normal(size=30)
    return {"settings.csv": settings, "yields.csv": _by_position(yields.round(1))[::4]}


def air() -> Files:
    """A year of two pollutants at 12 stations, as an agency would ship them. One reading in fifty failed."""
    rng = np.random.default_rng(0)
    places = rng.uniform([7, 49], [9, 51], (12, 2)).round(3)
    dust, fumes = rng.standard_normal((2, 365, 12)) @ np.linalg.cholesky(np.exp(-cdist(places, places) / 2)).T
    names = [f"st{number:02}" for number in range(12)]
    table = pd.MultiIndex.from_product([pd.date_range("2025-01-01", periods=365), names], names=["date", "station"])
    readings = table.to_frame(False).assign(
        lon=np.tile(places[:, 0], 365),
        lat=np.tile(places[:, 1], 365),
        pm10=np.where(rng.random(dust.size) < 0.02, -999, np.exp(3 + dust / 2).round(1).ravel()),
        no2=np.exp(2.5 + (dust + fumes) / 3).round(1).ravel(),
    )
    return {"air.csv": readings}


def pump() -> Files:
    """Its faults and their symptoms, what has been seen, and what it costs to look further."""
    tests = "item,cost,allowed\nflow,10,yes\nheat,25,yes\noil,200,yes\nintake,0,no\n"
    return {"pump.bif": _PUMP, "findings.csv": "item,value\nnoise,loud\n", "tests.csv": tests}


def trial() -> Files:
    """Draws of four uncertain inputs, and of two options' net benefits at 30,000 for a year in good health."""
    rng = np.random.default_rng(0)
    draws = pd.DataFrame({"response": rng.beta(12, 18, 5000), "years": rng.gamma(8, 0.1, 5000)})
    draws["harm"], draws["stay"] = rng.beta(2, 38, 5000), rng.normal(4000, 800, 5000)
    benefit = 30_000 * (draws.response * draws.years - draws.harm) - 9000 - draws.stay / 2
    return {"trial.csv": draws.assign(usual_care=-draws.stay, new_drug=benefit).round(4)}


def review() -> Files:
    """A literature search with 300 records. One in fifteen is a trial of aspirin."""
    rng, wanted = np.random.default_rng(0), np.arange(300) % 15 == 7
    drugs = np.where(wanted, "aspirin", rng.choice(["insulin", "statins", "warfarin", "exercise", "zinc"], 300))
    studies = np.where(wanted, "trial", rng.choice(["trial", "survey", "review"], 300))
    ills, sizes = rng.choice(["stroke", "asthma", "gout", "migraine"], 300), rng.integers(20, 900, 300)
    records = (
        f"TY  - JOUR\nTI  - A {study} of {drug} for {ill}\nAB  - We report on {size} patients who had {drug}.\nER  - \n"
        for study, drug, ill, size in zip(studies, drugs, ills, sizes, strict=True)
    )
    return {
        "papers.ris": "\n".join(records),
        "topic.csv": "class,description\ninclude,trials of aspirin\nexclude,\n",
        "papers-truth.csv": _by_position(np.where(wanted, "include", "exclude")),
    }
