"""A file is replaced whole or not at all, and gets the permissions that its folder would give it."""

import os
import stat
import sys
from pathlib import Path

import pytest

import free2cad_addon as f2c
from free2cad_addon.formats.files import replacing, write_bytes
from free2cad_addon.formats.write import DRAWING_ENDINGS, PART_ENDINGS


@pytest.mark.parametrize("ending", PART_ENDINGS)
def test_a_full_disk_keeps_the_old_part(plate, tmp_path, full_disk, ending):
    f2c.export(plate, old := tmp_path / f"old{ending}")  # the libraries write their caches now
    old.write_bytes(b"old")
    with full_disk(50), pytest.raises(f2c.Free2CADError, match="Cannot write"):
        f2c.export(plate, old)
    assert (old.read_bytes(), list(tmp_path.iterdir())) == (b"old", [old])


@pytest.mark.parametrize("ending", DRAWING_ENDINGS)
def test_a_full_disk_keeps_the_old_drawing(plate_sketch, tmp_path, full_disk, ending):
    (old := tmp_path / f"old{ending}").write_bytes(b"old")
    with full_disk(50), pytest.raises(f2c.Free2CADError, match="Cannot write"):
        f2c.write_sketch(plate_sketch, old)
    assert (old.read_bytes(), list(tmp_path.iterdir())) == (b"old", [old])


def test_a_new_file_is_made_in_its_own_folder_like_any_other(tmp_path):
    (tmp_path / "plain").touch()
    with replacing(tmp_path / "new.stl") as scratch:
        assert scratch.parent.samefile(tmp_path)  # on Windows, a file keeps its first folder's permissions
    assert (tmp_path / "new.stl").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix's permissions")
def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (old := tmp_path / "old.stl").touch(0o600)
    write_bytes(old, b"new")
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"new", 0o600)


def test_a_locked_folder_is_tried_once(tmp_path, monkeypatch):
    tries = []

    def refuse(path, *_, **__):
        tries.append(path)
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as locked, pytest.raises(f2c.Free2CADError, match="Permission denied"):
        locked.setattr(os, "open", refuse)
        write_bytes(tmp_path / "new.stl", b"new")
    assert len(tries) == 1


def test_a_read_only_file_is_kept(tmp_path, monkeypatch):
    (old := tmp_path / "old.stl").write_bytes(b"old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    with pytest.raises(f2c.Free2CADError, match="read-only"):
        write_bytes(old, b"new")
    assert old.read_bytes() == b"old"


def test_the_longest_name_can_be_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bytes(path := Path("a" * 251 + ".stl"), b"new")
    assert path.read_bytes() == b"new"
