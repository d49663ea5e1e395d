"""How the workloads and the peers are grouped, for both run and report."""

RIVALS = ["libev", "libuv"]
# Suite -> the key of its geometric mean in the JSON.
SUITES = {"core": "geometric_mean", "extra": "extra_geometric_mean"}
EXTRA = ("poll", "latency", "tls", "dns", "threads", "ws", "process", "program", "http-workers", "evbuffer-callback")


def suite_of(workload: str) -> str:
    return "extra" if workload.startswith(EXTRA) else "core"


def counts_in_mean(workload: str) -> bool:
    """A mean is over times, with default settings, of the same program on both libraries."""
    return not workload.startswith(("memory", "process-size", "large", "ws"))
