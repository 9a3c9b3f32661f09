"""What a Heat user would write to classify over MPI: heat_script.py TRAIN QUERIES K OUTPUT.

Prints the wall seconds of fitting and predicting alone.
"""

import sys
import time
from functools import partial

import heat


def main(train: str, queries: str, k: str, output: str) -> None:
    # Only the queries are split, which is fastest. With split labels, Heat 1.7 errs.
    rows = heat.load_hdf5(train, "features")
    labels = heat.load_hdf5(train, "labels", dtype=heat.int64)
    asked = heat.load_hdf5(queries, "features", split=0)
    start = time.perf_counter()
    # Its default takes differences one by one, where this is a matrix product.
    distances = partial(heat.spatial.cdist, quadratic_expansion=True)
    model = heat.classification.kneighborsclassifier.KNeighborsClassifier(int(k), distances)
    model.fit(rows, labels)
    predicted = model.predict(asked)
    seconds = time.perf_counter() - start
    heat.save_hdf5(predicted, output, "predicted")
    if predicted.comm.rank == 0:
        print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
