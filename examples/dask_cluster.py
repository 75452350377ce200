"""Sample on a Dask cluster. Needs `pip install "dask[distributed]"`, and pathgen on each worker.

    python examples/dask_cluster.py [OUT [SCHEDULER-ADDRESS]]

With no address it starts a small cluster on this machine. Workers need no data: each task carries
its graph.
"""

import sys

import joblib
from dask.distributed import Client, LocalCluster

import pathgen

if __name__ == "__main__":
    out, *address = sys.argv[1:] or ["R2R_pathgen_demo.json"]
    cluster = (
        address[0]
        if address
        else LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        )
    )
    with Client(cluster), joblib.parallel_config(backend="dask"):
        print(pathgen.write(pathgen.sample("demo", n=5000, jobs=-1), out), "paths")
    if not address:
        cluster.close()
