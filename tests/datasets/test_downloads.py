"""Downloads, from a server of the test's own on the loopback address."""

import gzip
import struct
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from elsr.datasets import DataError, downloads, load_dataset, paper_sets

LABELS = np.arange(200, dtype=np.uint8)
IDX = struct.pack(">II", 0x801, 200) + LABELS.tobytes()
BODIES = {
    "/good": gzip.compress(IDX),
    "/repacked": gzip.compress(IDX, compresslevel=0),
    "/altered": gzip.compress(IDX[:-1] + b"\0"),
    "/short": gzip.compress(IDX)[:-30],
    "/page": b"<html>Sign in to this network</html>",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/silent":
            self.server.done.wait(10)
        elif self.path == "/absent":
            self.send_error(404)
        elif self.path == "/busy" and len(self.server.asked) < 3:
            self.send_error(503)
        else:
            body = BODIES.get(self.path, BODIES["/good"])
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:40] if self.path == "/dropped" else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "PAUSES", (0,) * len(downloads.PAUSES))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.done = [], threading.Event()
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.done.set()
        server.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("ELSR_DATA", raising=False)
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def served(server, *routes):
    return replace(
        paper_sets.FILES["test labels"],
        addresses=tuple(server.address + route for route in routes),
        digest=downloads.content_digest((LABELS,)),
    )


def files_below(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("route", ["/good", "/repacked"])
def test_downloads_once_with_a_progress_bar(server, cache, capsys, route):
    file = served(server, route)
    for _ in range(2):
        assert np.array_equal(downloads.fetch(file)[0], LABELS)
    assert server.asked == [route] and files_below(cache) == [cache / file.name]
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("route", ["/altered", "/short", "/page", "/dropped", "/absent", "/silent"])
def test_a_bad_download_never_enters_the_cache(server, cache, monkeypatch, route):
    if route == "/silent":
        monkeypatch.setattr(downloads, "TIMEOUT", (3, 0.1))
    with pytest.raises(DataError, match="could not be downloaded"):
        downloads.fetch(served(server, route))
    assert files_below(cache) == []


def test_the_next_address_is_tried_and_a_damaged_cache_is_replaced(server, cache):
    file = served(server, "/altered", "/good")
    (cache / "mnist").mkdir(parents=True)
    (cache / file.name).write_bytes(BODIES["/short"])
    downloads.fetch(file)
    assert (cache / file.name).read_bytes() == BODIES["/good"]


def test_a_passing_fault_is_tried_again_and_a_missing_file_is_not(server, cache):
    assert np.array_equal(downloads.fetch(served(server, "/absent", "/busy"))[0], LABELS)
    assert server.asked == ["/absent", "/busy", "/busy"]


def test_failure_says_which_file_to_put_where(server, cache, monkeypatch):
    file = replace(paper_sets.FILES["yaleb"], addresses=(server.address + "/absent",))
    monkeypatch.setitem(paper_sets.FILES, "yaleb", file)
    with pytest.raises(DataError) as caught:
        load_dataset("yaleb")
    for phrase in (str(cache / "YaleB_32x32.mat"), "ELSR_DATA", file.addresses[0], "404"):
        assert phrase in str(caught.value)


def test_elsr_data_comes_first_and_is_never_written(server, cache, tmp_path, monkeypatch):
    own, file = tmp_path / "own", served(server, "/good")
    (own / "mnist").mkdir(parents=True)
    monkeypatch.setenv("ELSR_DATA", str(own))
    (own / file.name).write_bytes(BODIES["/repacked"])
    assert np.array_equal(downloads.fetch(file)[0], LABELS)

    (own / file.name).write_bytes(BODIES["/altered"])
    with pytest.raises(DataError, match="altered"):
        downloads.fetch(file)
    assert server.asked == [] and (own / file.name).read_bytes() == BODIES["/altered"]

    (own / file.name).unlink()
    downloads.fetch(file)
    assert server.asked == ["/good"] and files_below(own) == []
