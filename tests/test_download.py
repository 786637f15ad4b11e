import hashlib
import io
import random
import tarfile
import zipfile

import pytest

from file_server import serve
from snpbench import download
from snpbench.errors import UserError

BODY = random.Random(0).randbytes(400_000)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "FIRST_PAUSE", 0)
    with serve({"/f": BODY}) as running:
        yield running


def fetch(server, folder, path="/f", **options):
    download.download(server.url + path, folder / "f", **options)
    assert [file.name for file in folder.iterdir()] == ["f"]
    return (folder / "f").read_bytes()


def test_a_cut_connection_resumes_where_it_stopped(server, tmp_path):
    server.cuts["/f"] = 2
    assert fetch(server, tmp_path, sha256=hashlib.sha256(BODY).hexdigest().upper()) == BODY
    assert [start for _, start in server.requests] == [0, 200_000, 300_000]


def test_a_server_without_ranges_starts_over(server, tmp_path):
    server.cuts["/f"], server.ranges = 1, False
    assert fetch(server, tmp_path) == BODY


def test_two_versions_of_a_file_are_never_joined(server, tmp_path):
    server.cuts["/f"], server.after_cut = 1, {"/f": BODY[::-1]}
    assert fetch(server, tmp_path) == BODY[::-1]


def test_a_short_outage_is_waited_out(server, tmp_path):
    server.outages = download.TRIES - 1
    assert fetch(server, tmp_path) == BODY


def test_a_later_job_resumes_what_a_failed_one_left(server, tmp_path):
    server.cuts["/f"], server.after_cut = 1, {"/f": None}
    with pytest.raises(UserError, match="fetch the file yourself and save it as"):
        fetch(server, tmp_path)
    assert not (tmp_path / "f").exists()
    server.files["/f"] = BODY
    assert fetch(server, tmp_path) == BODY
    assert server.requests[-1] == ("/f", 200_000)


def test_a_wrong_address_is_not_retried(server, tmp_path):
    with pytest.raises(UserError, match="404"):
        fetch(server, tmp_path, "/elsewhere")
    assert len(server.requests) == 1


def test_a_wrong_checksum_leaves_nothing(server, tmp_path):
    with pytest.raises(UserError, match=hashlib.sha256(BODY).hexdigest()):
        fetch(server, tmp_path, sha256="0" * 64)
    assert not list(tmp_path.iterdir())


@pytest.fixture(params=["w", "w:gz", "zip"])
def archive(request, tmp_path):
    path = tmp_path / "archive"
    if request.param == "zip":
        with zipfile.ZipFile(path, "w") as zipped:
            zipped.writestr("qtls/heart.txt", BODY)
    else:
        with tarfile.open(path, request.param) as tar:
            entry = tarfile.TarInfo("./qtls/heart.txt")
            entry.size = len(BODY)
            tar.addfile(entry, io.BytesIO(BODY))
    return path


def test_a_member_is_extracted(archive, tmp_path):
    download.extract(archive, "qtls/heart.txt", tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == BODY


def test_a_misspelt_member_gets_a_suggestion(archive, tmp_path):
    with pytest.raises(UserError, match=r"Did you mean .*heart\.txt"):
        download.extract(archive, "qtls/haert.txt", tmp_path / "out")


def test_a_truncated_archive_is_refused(archive, tmp_path):
    archive.write_bytes(archive.read_bytes()[:100_000])
    with pytest.raises(UserError, match="not a whole tar or zip archive"):
        download.extract(archive, "qtls/heart.txt", tmp_path / "out")
    assert not (tmp_path / "out").exists()
