"""DoubleML's doubly robust estimates: from the true models, and from models that it fits itself."""

import json
import sys
from importlib.metadata import version

import numpy as np
import pandas as pd
from doubleml import DoubleMLData, DoubleMLIRM
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures


def estimate(rows, score, n_rep=1, predictions=None):
    np.random.seed(0)
    data = DoubleMLData(rows, "y", "treated", ["income", "age"])
    outcome = make_pipeline(PolynomialFeatures(2), LinearRegression())
    model = DoubleMLIRM(
        data, outcome, LogisticRegression(), n_rep=n_rep, score=score, normalize_ipw=True
    )
    model.fit(external_predictions=predictions).sensitivity_analysis(cf_y=0.05, cf_d=0.05)
    return {
        "effect": model.coef.item(),
        "se": model.se.item(),
        "robustness": model.sensitivity_params["rv"].item(),
        "upper": model.sensitivity_params["theta"]["upper"].item(),
    }


if __name__ == "__main__":
    rows = pd.read_csv(sys.stdin)
    columns = {"ml_m": "propensity", "ml_g0": "without", "ml_g1": "given"}
    truth = {"treated": {model: rows[[name]].to_numpy() for model, name in columns.items()}}
    results = {
        estimand: {
            "true_models": estimate(rows, score, predictions=truth),
            "fitted_models": estimate(rows, score, n_rep=5),
        }
        for estimand, score in (("ate", "ATE"), ("att", "ATTE"))
    }
    versions = {name: version(name) for name in ("doubleml", "scikit-learn")}
    print(json.dumps({"versions": versions, "results": results}))
