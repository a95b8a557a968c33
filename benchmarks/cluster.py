"""Feature extraction on a local Dask cluster, compared with extraction on threads.

pip install "dask[distributed]"
python -m benchmarks.cluster DIRECTORY [--clips 40]
"""

import argparse
import time
from pathlib import Path

import joblib
import numpy as np
from distributed import Client, LocalCluster

from depthact.app import api


def main() -> None:
    parser = argparse.ArgumentParser(description="Extract clip features on a local Dask cluster.")
    parser.add_argument("data", type=Path, help="labelled clips, as `depthact train` takes them")
    parser.add_argument("--clips", type=int, default=40)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    clips = api.read_examples(arguments.data.resolve())[: arguments.clips]
    expected = api.features(clips)
    with (
        LocalCluster(
            n_workers=arguments.workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        started = time.perf_counter()
        actual = api.features(clips)
        seconds = time.perf_counter() - started
        task_counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    print(f"{len(clips)} clips in {seconds:.1f} s; batches by worker: {list(task_counts.values())}")
    print(f"Largest difference from threads: {np.abs(actual - expected).max():g}")
    if not sum(task_counts.values()) or not np.allclose(actual, expected, atol=1e-5):
        raise SystemExit("The cluster ran no tasks, or its features differ by more than 1e-5.")


if __name__ == "__main__":
    main()
