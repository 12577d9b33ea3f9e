"""Damaged files give a result or one message, and never a traceback."""

import numpy as np
import pytest

SAMPLES = {
    "predict ratings a.csv --draws 8": 'item,worker,answer\na,u,1.5\na,v,2\n"b c",u,3\nb,v,-4\n',
    "predict ratings a.csv --draws 8 --wide": "item;u;v\na;1,5;2\nb;;3\n",
    "predict labels a.json": '[{"id": 1, "annotations": [{"completed_by": 2, "result": '
    '[{"type": "choices", "from_name": "q", "value": {"choices": ["x"]}}]}]}]',
    "select graph a.txt -k 1": "# edges\n1 2 0.5\n2 3 1\n3 1 2\n",
    "select graph a.gml -k 1": "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 value 3 ] ]",
    "predict markov a.uai": "MARKOV\n2\n2 3\n2\n1 0\n2 0 1\n2\n1 2\n6\n1 2 3 4 5 6\n",
    "select covariance a.csv -k 1": ",a,b\na,2,1\nb,1,2\n",
    "select precision a.mtx -k 1": "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 2\n2 1 -1\n2 2 2\n",
    "select sensors a.csv -k 1": "t,a,b,c\n" + "".join(f"{t},{t % 3},{t * t % 7},{t}\n" for t in range(8)),
    "predict draws a.csv": "# thin = 1\nlp__,a,b\n" + "".join(f"-1,{t % 3},{t * t % 7}\n" for t in range(14)),
    "rows a.csv -k 2 --components 1": "id,x,note\n1,0.5,a\n2,1.5,b\n3,4,c\n",
    "select covariance c.csv -k 1 --known a.csv": "item,value\n0,1\n1,\n",
    "select covariance c.csv --budget 2 --items a.csv": "item,cost,allowed,group\n0,1,yes,g\n1,2,,g\n",
}
PIECES = [*'\n\n,,;;\t "#-019e.x\0é', "", "", "", "NaN", "1e999", "\r"]


def damaged(text, rng):
    for _ in range(rng.integers(1, 4)):
        start = rng.integers(len(text) + 1)
        text = text[:start] + PIECES[rng.integers(len(PIECES))] + text[start + rng.choice([0, 1, 1, 3, 12, 200]) :]
    return text


@pytest.mark.parametrize("command", SAMPLES)
def test_damaged_files(run, command):
    rng, name = (
        np.random.default_rng(0),
        next(word for word in command.split() if word.startswith("a.")).replace(".", "_"),
    )
    assert run(command, **{name: SAMPLES[command]}, c_csv="2,1,0\n1,2,1\n0,1,2\n").status == 0
    for _ in range(40):
        done = run(command, **{name: (text := damaged(SAMPLES[command], rng))})
        assert done.status == 0 or done.error.startswith("error: "), repr(text)
