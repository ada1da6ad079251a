"""Fits a peer, with its defaults and a weekly season, for `benchmarks.impacts`.

It runs in the peers' own environment, reads series as JSON, and writes the limits of each average
prediction and the CPU time that it took, imports aside.
"""

import json
import sys
import time

import pandas as pd

if __name__ == "__main__":
    is_tensorflow = sys.argv[1] == "tfcausalimpact"
    if is_tensorflow:
        import tensorflow as tf

        tf.config.threading.set_inter_op_parallelism_threads(1)
        tf.config.threading.set_intra_op_parallelism_threads(1)
        from causalimpact import CausalImpact
    else:
        from causal_impact import CausalImpact

    found = []
    for rows, start in json.load(sys.stdin):
        frame, began = pd.DataFrame(rows).add_prefix("series_"), time.process_time()
        fit = CausalImpact(
            frame, [0, start - 1], [start, len(rows) - 1], model_args={"nseasons": 7}
        )
        seconds = time.process_time() - began
        if is_tensorflow:
            low, high = fit.summary_data["average"][["predicted_lower", "predicted_upper"]]
        else:
            actual = frame.iloc[start:, 0].mean()
            low, high = (actual - fit.summary_stats[key] for key in ("ci_upper", "ci_lower"))
        found.append({"low": float(low), "high": float(high), "seconds": seconds})
    print(json.dumps(found))
