"""A real server that can be killed, and a crowd that keeps answering whatever happens to it."""

import random
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np

from seealike.errors import InputError
from seealike.webapp import server
from seealike.webapp.export import read_answers
from seealike.webapp.simulate import Client, Crowd
from seealike.webapp.study.file import load_study


class Server:
    def __init__(self, study):
        self.study, self.port = study, server.free_address("127.0.0.1", 0)[1]
        self.entry = f"http://127.0.0.1:{self.port}/likeness/"
        self.start()

    def start(self):
        command = [sys.executable, "-m", "seealike", "serve", self.study, f"--port={self.port}"]
        self.process = subprocess.Popen([*command, "--quiet"], stderr=subprocess.DEVNULL)
        server.await_health(self.entry.rstrip("/"), self.process)

    def close(self):
        """SIGKILL to the main process alone, as a user would send it. Its worker must follow."""
        self.process.kill()
        self.process.wait()
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)):
                    return
            time.sleep(0.05)
        raise AssertionError("The worker outlived the server.")


def survive(host, fault, people=20):
    """Take runs flat out while `fault()` lasts, with answers sent out of order, late and twice.

    Checks that the database holds exactly what was acknowledged, and returns the table
    and the longest wait for a save.
    """
    crowd, over = Crowd(load_study(host.study), host.entry), threading.Event()
    waits = []

    def insist(send, *arguments):
        # On a busy machine the server is mostly starting, and a client can miss it for minutes.
        while not over.is_set():
            with suppress(InputError):
                return send(*arguments)
        return send(*arguments)

    def take_runs(seed):
        sent, shuffled = [], random.Random(seed).sample
        while not over.is_set():
            with closing(Client(host.entry)) as client:
                saves = insist(crowd.join, client)
                for save in shuffled(saves, len(saves)) + shuffled(saves, len(saves) // 4):
                    start = time.monotonic()
                    assert not insist(client.post, "answer", save)["superseded"]
                    waits.append(time.monotonic() - start)
                assert insist(client.post, "end/completed", {})["departure"]["code"]
                sent.append(tuple(rank for save in saves for rank in save["answer"]["ranks"]))
        return sent

    with ThreadPoolExecutor(people) as pool:
        runs = pool.map(take_runs, range(people))
        try:
            fault()
        finally:
            over.set()
        sent = [ranks for own in runs for ranks in own]
    table = read_answers(host.study, simulated=True).answers
    stored = table.sort_values(["order", "position"]).groupby("observer")["rank"].agg(tuple)
    assert sorted(stored) == sorted(sent)
    assert np.ptp(table.groupby("target")["observer"].nunique()) <= 1
    assert table.groupby(["target", "stimulus"]).size().groupby("target").agg(np.ptp).max() <= 1
    return table, max(waits)
