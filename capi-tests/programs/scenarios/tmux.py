"""tmux: a daemonized server, busy panes, pasting, an attached terminal, resizing and signals."""

import fcntl
import hashlib
import os
import signal
import struct
import termios

from harness import Context, Daemon, background, check, check_idle, equal, payload, takes, wait_for

LINES = 30_000


def run(ctx: Context) -> None:
    config = ctx.write("tmux.conf", f"set -g history-limit {2 * LINES}\nset -g default-shell /bin/sh\n")
    base = ["tmux", "-S", ctx.dir / "socket", "-f", config]

    def tmux(*words: object) -> str:
        return ctx.run(*base, *words, tested=True).strip()

    def show(target: str, variable: str) -> str:
        return tmux("display-message", "-p", "-t", target, f"#{{{variable}}}")

    def await_text(window: str, text: str) -> None:
        wait_for(lambda: text in tmux("capture-pane", "-p", "-t", f"work:{window}"), f"{text!r} in window {window}")

    # The server is a fork of the first client, and carries on with that client's event base.
    # Clients write to a regular file here, which epoll refuses: tmux relies on EVENT_NOEPOLL being obeyed.
    tmux("new-session", "-d", "-s", "work", "-n", "shell", "-x", 100, "-y", 30, "sh")
    server = Daemon("tmux server", int(show("work", "pid")))
    ctx.prove(server.pid)

    for name in "abc":
        tmux("new-window", "-d", "-n", name, f"seq -f '{name}%g' {LINES}; exec cat")
    for name in "abc":
        await_text(name, f"{name}{LINES}")
        history = tmux("capture-pane", "-p", "-S", "-", "-t", f"work:{name}")
        equal(history.encode(), "\n".join(f"{name}{n + 1}" for n in range(LINES)).encode(), "pane history")

    data = payload(300_000).hex().encode()
    tmux("load-buffer", ctx.write("paste", data))
    equal(tmux("save-buffer", "-").encode(), data, "saved buffer")
    tmux("new-window", "-d", "-n", "sink", f"stty raw -echo; echo ready; head -c {len(data)} | sha256sum; exec cat")
    await_text("sink", "ready")
    tmux("paste-buffer", "-t", "work:sink")
    await_text("sink", hashlib.sha256(data).hexdigest())

    tmux("set", "-g", "remain-on-exit", "on", ";", "split-window", "-d", "-t", "work:a", "cat")
    os.kill(int(show("work:a.1", "pane_pid")), signal.SIGKILL)
    wait_for(lambda: show("work:a.1", "pane_dead_signal") == "9", "SIGCHLD to be noticed")
    with takes(0.45, 5, "a delayed command"):
        equal(tmux("run-shell", "-d", 0.5, "-C", "set -g @late yes", ";", "show", "-gv", "@late"), "yes", "option")

    master, slave = os.openpty()
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
    client = ctx.start(*base, "attach", "-t", "work:shell", stdin=slave, stdout=slave, env={"TERM": "xterm"})
    screen = bytearray()

    def watch() -> None:
        while chunk := os.read(master, 4096):
            screen.extend(chunk)

    background(watch)
    wait_for(lambda: b"[work]" in screen, "the status line")
    ctx.prove(client.pid)
    os.write(master, b"echo answer-$((6 * 7))\r")
    wait_for(lambda: b"answer-42" in screen, "the typed command's output")
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 40, 132, 0, 0))
    client.send(signal.SIGWINCH)
    wait_for(lambda: show("work:shell", "window_width") == "132", "the window to be resized")
    check_idle(server.pid)
    tmux("detach-client", "-s", "work")
    client.wait()

    (ctx.dir / "socket").unlink()
    server.send(signal.SIGUSR1)
    wait_for((ctx.dir / "socket").exists, "SIGUSR1 to recreate the socket")
    check("work: 5 windows" in tmux("list-sessions"), "windows were lost")
    server.stop()
