"""pgbouncer: pgbench through a small pool, bulk COPY, a query timeout, SIGHUP reload, SIGINT."""

import signal
from pathlib import Path

from harness import LOOPBACK, Context, Process, check, check_idle, equal, packaged, payload, takes, wait_for
from wire import wait_listening


def run(ctx: Context) -> None:
    tools = max(packaged("/usr/lib/postgresql").glob("*/bin"))
    backend, port, data = ctx.port(), ctx.port(), ctx.mkdir("data")
    ctx.run(tools / "initdb", "--no-sync", "--auth=trust", "--username=app", "--locale=C", data, unprivileged=True)
    postgres = ctx.start(
        tools / "postgres",
        "-D",
        data,
        "-h",
        LOOPBACK,
        "-p",
        backend,
        "-k",
        "",
        "-F",
        "-c",
        "dynamic_shared_memory_type=mmap",
        tested=False,
        unprivileged=True,
    )
    postgres.expect("ready to accept connections")
    users = ctx.write("users", '"app" ""\n')

    def configure(query_timeout: int) -> Path:
        return ctx.write(
            "pgbouncer.ini",
            "\n".join(
                [
                    "[databases]",
                    f"postgres = host={LOOPBACK} port={backend}",
                    "[pgbouncer]",
                    f"listen_addr = {LOOPBACK}",
                    f"listen_port = {port}",
                    "unix_socket_dir =",
                    "auth_type = trust",
                    f"auth_file = {users}",
                    "admin_users = app",
                    "pool_mode = transaction",
                    "default_pool_size = 3",
                    f"query_timeout = {query_timeout}",
                    f"pidfile = {ctx.dir}/pgbouncer.pid",
                    f"logfile = {ctx.dir}/pgbouncer.log",
                    "",
                ]
            ),
        )

    ctx.run("pgbouncer", "--daemon", configure(0), tested=True, unprivileged=True)
    bouncer = ctx.daemon(ctx.dir / "pgbouncer.pid")
    wait_listening(port)
    ctx.prove(bouncer.pid)
    login = {"PGHOST": LOOPBACK, "PGPORT": str(port), "PGUSER": "app", "PGDATABASE": "postgres"}

    def psql(statement: str, database: str = "postgres") -> Process:
        return ctx.start(tools / "psql", "-XAtqc", statement, database, tested=False, env=login)

    def sql(statement: str, database: str = "postgres") -> str:
        client = psql(statement, database)
        client.wait()
        return client.stdout.read_text()

    equal(sql("select 6 * 7"), "42\n", "first query")
    ctx.run(tools / "pgbench", "--initialize", "--quiet", env=login)
    report = ctx.run(tools / "pgbench", "--no-vacuum", "--client=20", "--jobs=2", "--transactions=25", env=login)
    check("processed: 500/500" in report, f"pgbench lost transactions: {report}")
    books = "select count(*), sum(delta) = (select sum(abalance) from pgbench_accounts) from pgbench_history"
    equal(sql(books), "500|t\n", "the books after pgbench")

    rows = "".join(f"{n}\t{payload(2000, n).hex()}\n" for n in range(1500))
    sql("create table bulk (n int, body text)")
    sql(f"\\copy bulk from {ctx.write('rows', rows)}")
    equal(sql("copy (select * from bulk order by n) to stdout").encode(), rows.encode(), "copied rows")
    check_idle(bouncer.pid)

    configure(query_timeout=1)
    bouncer.send(signal.SIGHUP)
    wait_for(lambda: "\nquery_timeout|1|" in sql("show config", "pgbouncer"), "the new setting")
    with takes(0.9, 6, "the query timeout"):
        slow = psql("select pg_sleep(20)")
        slow.wait(status=2)
    check("query timeout" in slow.output(), "the slow query failed for another reason")
    equal(sql("select count(*) from bulk"), "1500\n", "a query after the timeout")

    bouncer.stop(signal.SIGINT)
    check(not (ctx.dir / "pgbouncer.pid").exists(), "the pid file was left behind")
    postgres.stop(signal.SIGQUIT)
