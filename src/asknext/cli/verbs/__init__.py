"""What each command does with a model. A verb is a module with a `VERB`, and a line here for the help."""

VERBS = {
    "select": "Choose which true values to get, and forecast the error that will remain.",
    "label": "Answer in the browser, one item at a time.",
    "predict": "Estimate every item, given the true values known so far.",
    "estimate": "Measure a figure, or the table of predict, on the values that were drawn at random.",
    "backtest": "Replay the picks against true values, and compare them with random ones.",
}
