"""Open MPI: mpirun starts two local ranks, forwards their input and output, and relays signals."""

import hashlib
import re
import shutil
import signal
import subprocess
from pathlib import Path

from harness import Context, Process, Skip, background, check, equal, payload, wait_for


def run(ctx: Context) -> None:
    if not shutil.which("mpicc"):
        raise Skip("Open MPI is not installed")
    ctx.require_private_network()  # the launcher listens on every interface
    program = ctx.dir / "exchange"
    ctx.run("mpicc", "-o", program, Path(__file__).with_name("openmpi_exchange.c"))

    # Open MPI asks for the "poll" method by avoiding every other one that the library lists.
    def launch() -> tuple[Process, list[int]]:
        job = ctx.start(
            "mpirun",
            "-n",
            2,
            "--host",
            "localhost:2",
            "--oversubscribe",
            "--bind-to",
            "none",
            "--mca",
            "plm",
            "isolated",
            "--mca",
            "pml",
            "ob1",
            "--mca",
            "btl",
            "self,tcp",
            "--mca",
            "btl_tcp_if_include",
            "lo",
            "--mca",
            "oob_tcp_if_include",
            "lo",
            "--mca",
            "mpi_yield_when_idle",
            1,
            program,
            unprivileged=True,
            stdin=subprocess.PIPE,
        )
        job.expect("rank 0 is process")
        job.expect("rank 1 is process")
        ranks = [int(pid) for pid in re.findall(r"is process (\d+)\n", job.output())]
        for pid in (job.pid, *ranks):
            ctx.prove(pid)
        return job, ranks

    # Standard input goes to rank 0, over TCP to rank 1, and comes back as that rank's output.
    job, _ = launch()
    text = b"".join(payload(40, n).hex().encode() + b"\n" for n in range(20_000))
    background(job.popen.communicate, text)
    job.wait(timeout=30)
    returned = job.stdout.read_bytes()
    equal(hashlib.sha256(returned).hexdigest(), hashlib.sha256(text).hexdigest(), "checksum of the forwarded text")
    equal(job.output().count("sum of ranks 1"), 2, "ranks that finished the reduction")

    job, ranks = launch()
    job.send(signal.SIGUSR1)
    wait_for(lambda: job.output().count("got SIGUSR1") == 2, "both ranks to get the forwarded signal")
    job.stop(signal.SIGTERM, status=1)
    for pid in ranks:
        status = Path(f"/proc/{pid}/status")
        check(not status.exists() or "zombie" in status.read_text(), "a rank outlived mpirun")
