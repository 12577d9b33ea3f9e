from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import toy_encoder
from toy_encoder import TOPICS, messages

import asknext
from asknext import AsknextWarning, Features, InputError
from asknext.examples.sets import EXAMPLES
from asknext.text.encoder import Encoder

pytestmark = pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
(TABLE, TRUTH), NAMES = messages(200), list(TOPICS)
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))


@pytest.fixture(autouse=True)
def encoders(tmp_path_factory, monkeypatch, request):
    """The toy stands in for any encoder, and those asked for are listed."""
    asked = []
    if "real_encoder" not in request.fixturenames:
        toy = Encoder.of(toy_encoder.save(tmp_path_factory.getbasetemp() / "toy"))
        monkeypatch.setattr(Encoder, "of", lambda name: asked.append(name) or toy)
    return asked


def wrong(model, truth=TRUTH):
    rest = model.predict().query("not known")
    return (rest.estimate != truth[rest.index]).mean()


def test_names_alone_predict_and_say_so():
    model = Features(TABLE, classes=NAMES)
    with pytest.warns(AsknextWarning, match="no label has tested"):
        assert wrong(model) < 0.03
    last = asknext.select(model, 5).to_frame().iloc[-1]
    assert last.error_low < 0.1 and last.error_high > 2 / 3


def test_a_description_does_the_work_of_a_name():
    classes = {number: " ".join(words[:2]) for number, words in enumerate(TOPICS.values())}
    assert wrong(Features(TABLE, classes=classes), TRUTH.map(NAMES.index)) < 0.03


def test_names_with_no_word_are_no_evidence():
    truth = TRUTH.map(NAMES.index)
    with pytest.raises(InputError, match="names in words"):
        Features(TABLE, classes=[0, 1, 2]).predict()
    named, counted = (Features(TABLE, classes=each).condition(truth[:20]).predict() for each in ([0, 1, 2], 3))
    assert named.probability.to_numpy() == pytest.approx(counted.probability.to_numpy(), abs=1e-4)


def test_labels_decide_how_far_names_are_trusted():
    swapped = TRUTH.map(dict(zip(NAMES, np.roll(NAMES, 1).tolist(), strict=True)))
    fair, misled = (Features(TABLE, classes=NAMES).condition(each[:12]) for each in (TRUTH, swapped))
    assert misled._fit.process.trust < 0.3 < 1 < fair._fit.process.trust
    assert wrong(misled, swapped) < 0.03


def test_the_first_picks_also_test_what_the_names_seem_sure_of():
    vague = pd.DataFrame({"text": [" ".join(words) for words in permutations(["the", "very", "here", "of"])]})
    picks = asknext.select(Features(pd.concat([TABLE, vague], ignore_index=True), classes=NAMES), 6).items
    assert set(TRUTH.reindex(picks).dropna()) == set(NAMES)


def test_a_named_class_needs_no_label():
    assert wrong(Features(TABLE, classes=NAMES).condition(TRUTH[TRUTH != "food"][:6])) < 0.1


def test_words_serve_where_the_encoder_knows_none():
    foreign = TABLE.assign(
        text=TABLE.text.str[::-1].str.upper() + " " + TABLE.text.str[:1].map({"t": "a"}).fillna("of")
    )
    assert wrong(Features(foreign).condition(TRUTH[:60])) < 0.15


def test_text_predicts_numbers_beside_noise():
    truth = 10.0 * TRUTH.map(NAMES.index)
    model = Features(TABLE.join(NOISE.a), numeric=True).condition(truth[:30])
    assert (model.predict().estimate - truth).std() < 0.2 * truth.std()
    assert model.importance()["text"] > 0.95


@pytest.mark.parametrize(
    ("others", "options", "downloads"),
    [
        (NOISE[["a", "b"]], {}, True),
        (NOISE, {}, False),
        (pd.DataFrame({"vector": list(NOISE.to_numpy())}), {}, False),
        (NOISE, {"encoder": "some/model"}, True),
        (NOISE[[]], {"encoder": "words"}, False),
    ],
)
def test_a_remark_causes_no_download(encoders, others, options, downloads):
    assert "text" in Features(others.join(TABLE), **options).columns
    assert bool(encoders) == downloads


def test_what_counts_as_text(encoders):
    codes = [f"ERR_{topic}:{number}" for number, topic in enumerate(TRUTH)]
    table = NOISE[["a"]].assign(file=[f"scans/{n}.png" for n in range(200)], code=codes, level="neither yes nor no")
    assert (model := Features(table)).left_out == {"level": "constant", "file": "identifier"}
    assert wrong(model.condition(TRUTH[:20])) < 0.05 and not encoders
    assert Features(table.join(TABLE), columns=["a"]).columns == ["a"] and not encoders
    with pytest.raises(InputError, match="an encoder reads free text"):
        Features(NOISE, encoder="words")


def test_short_texts_that_name_the_rows_and_bare_lists_are_texts():
    queries = TABLE.text.drop_duplicates().rename("query").to_frame()
    assert Features(queries, classes=NAMES).predict(["snow and hail"]).estimate.tolist() == ["weather"]
    assert wrong(Features(TABLE.text.tolist(), classes=NAMES)) < 0.03


def test_a_duplicate_is_asked_last_and_takes_its_twins_label():
    texts = [*TABLE.text[:12], *["cat and dog"] * 90, *["Cat  and DOG "] * 10, *[""] * 30, *[None] * 30]
    model, keys = (
        Features(pd.DataFrame({"text": texts}), classes=NAMES),
        pd.Series([*range(12), *[12] * 100, *[13] * 60]),
    )
    assert keys[asknext.select(model, 14).items].is_unique
    assert len(asknext.select(model, 20).items) == 20
    told = model.condition({12: "food"})
    assert 12 not in set(keys[asknext.select(told, 13).items])
    assert (told.predict().estimate[keys == 12] == "food").all()
    loop, asked = asknext.Loop(model, audit_share=0), []
    for _ in range(7):
        for item in loop.ask(2):
            loop.tell(item, "food"), asked.append(item)
    assert keys[asked].is_unique


def test_a_blank_text_favours_no_class_and_is_no_duplicate_beside_other_columns():
    table = TABLE.assign(text=TABLE.text.mask(TABLE.index < 100), a=NOISE.a)
    model = Features(table, classes=NAMES)
    assert model.predict().probability[:100].to_numpy() == pytest.approx(1 / 3)
    assert sum(item < 100 for item in asknext.select(model, 40).items) > 1


def test_the_real_encoder_labels_real_messages(real_encoder):
    table, intents, tomorrow, truth = EXAMPLES["messages"].files().values()
    truth, model = truth.set_index("item").value, Features(table, classes=list(intents["class"]))
    before, model = wrong(model, truth), model.condition(truth[asknext.select(model, 80).items])
    assert wrong(model, truth) < before - 0.03 < 0.25
    new = model.predict(tomorrow)
    usual = truth[new.index].isin(intents["class"])
    assert (new.estimate != truth[new.index])[usual].mean() < 0.2
    assert new.unfamiliar[usual].mean() < 0.08 and new.unfamiliar[~usual].mean() > 0.4


@pytest.mark.parametrize(
    "files",
    [
        {"c_txt": "\ufeffanimals\r\n\r\nweather, wet or dry \r\nfood\r\n"},
        {"c_csv": 'animals\n"weather, wet or dry"\nfood\n'},
        {"c_csv": "Class;Description\nanimals;\nweather, wet or dry;rain\nfood;soup\n"},
        {"c_txt": "class\tdescription\nanimals\t\nweather, wet or dry\train\nfood\tsoup\n"},
    ],
)
def test_classes_come_from_a_file(run, files):
    name = next(iter(files)).replace("_", ".")
    found = run(f"predict features t.csv --classes {name}", t_csv=TABLE, **files)
    assert (found.table.estimate.str.split(",").str[0] == TRUTH).mean() > 0.95
    assert "p_weather, wet or dry" in found.table and "no label has tested" in found.err


def test_a_file_of_classes_is_checked_and_kept(run):
    command = "select features t.csv -k 2 --classes c.csv"
    assert "there is no file 'c.csv'" in run(command, t_csv=TABLE).error
    assert "line 3: 'a' in column 'class' is blank or listed twice" in run(command, c_csv="class\na\na\nb\n").error
    assert "head its columns" in run(command, c_csv="animals,cat\nfood,pie\n").error
    assert "this is an input" in run(f"{command} -o c.csv", c_csv="class\na\nb\n").error


def test_a_text_beside_a_channel_guides_the_picks(run):
    table = TABLE.assign(channel=np.random.default_rng(0).choice(["app", "chat", "mail"], 200))
    found = run("select features t.csv --classes 3 -k 3", t_csv=table)
    assert "Features: 'channel', 'text'" in found.err
    assert set(TRUTH[found.table["item"].astype(int)]) == set(NAMES)
