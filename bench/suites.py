"""How the workloads and the peers are grouped, for both run and report."""

RIVALS = ["libev", "libuv"]
# Suite -> the key of its geometric mean in the JSON.
SUITES = {"core": "geometric_mean", "extra": "extra_geometric_mean"}


def suite_of(workload: str) -> str:
    return "extra" if workload.startswith(("poll", "latency", "tls", "process", "program")) else "core"


def measures_time(workload: str) -> bool:
    """Only such workloads count towards a mean."""
    return not workload.startswith(("memory", "process-size"))
