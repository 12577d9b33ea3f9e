"""What each command does with a model. A verb is a module with a `VERB`, and a line here for the help."""

VERBS = {
    "select": "Choose which true values to get, and forecast the error that will remain.",
    "predict": "Estimate every item, given the true values known so far.",
    "backtest": "Replay the picks against true values, and compare them with random ones.",
}
