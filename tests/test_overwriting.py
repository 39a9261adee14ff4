"""The command refuses, before any work, an output that would replace an input or another output."""

import os
from pathlib import Path

import pytest

from free2cad_addon.cli.arguments import parse_arguments


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p-1.json").write_text("{}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("draw p-1.json --views 2 -o p.json", "p-1.json is an input"),
        ("draw p.stl p-1.json --views 2 -o . --format json", "p-1.json is an input"),
        ("parse p-1.json -o part.stl -o ./new/../PART.stl", "is also the output"),
        ("parse a/plate.svg b/Plate.svg -o out/", "is also the output"),
        ("parse a/caf\u00e9.svg b/cafe\u0301.svg -o out/", "is also the output"),
    ],
)
def test_clashing_names_are_refused(line, message, capsys):
    with pytest.raises(SystemExit):
        parse_arguments(line.split())
    assert message in capsys.readouterr().err


def test_an_input_is_known_under_another_case(capsys):
    if not os.path.exists("P-1.JSON"):
        os.link("p-1.json", "P-1.JSON")  # as on a disk where case doesn't count
    with pytest.raises(SystemExit):
        parse_arguments(["parse", "p-1.json", "-o", "P-1.JSON"])
    assert "is an input" in capsys.readouterr().err


def test_numbered_views_may_take_the_inputs_name():
    (job,), _ = parse_arguments(["draw", "p-1.json", "--views", "2", "-o", "p-1.json"])
    assert job.files_for(job.targets[0]) == [Path("p-1-1.json"), Path("p-1-2.json")]
