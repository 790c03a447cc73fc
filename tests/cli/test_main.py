"""What every command has in common."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import click
import pytest

from eqbench.cli import COMMANDS, main
from tests.runs import mixes, run_of


def imported_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "eqbench", *arguments], capture_output=True, check=True
    )
    return {line.rpartition(b"|")[2].strip().decode() for line in done.stderr.splitlines() if b"|" in line}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_grouped_options_and_examples_that_parse(cli, name):
    command = main.get_command(click.Context(main), name)
    text = cli([name, "--help"]).stdout
    assert f"Examples:\n  eqbench {name}" in text
    for example in command.epilog.splitlines()[2:]:
        _, named, *arguments = shlex.split(example)
        other = main.get_command(click.Context(main), named)
        other.make_parser(click.Context(other)).parse_args(arguments)
    ungrouped = re.search(r"\n(?:Other o|O)ptions:\n(.*?)\n\n", text, re.DOTALL)[1]
    assert ungrouped.count("\n  -") < 4


def test_help_imports_no_library_but_click():
    modules = imported_by("--help")
    assert "click" in modules
    assert not modules & {"numpy", "rich", "msgspec"}


@pytest.mark.parametrize("command", [["show"], ["export", "--to", "excel"], ["predict"]], ids=lambda words: words[0])
def test_reading_a_run_imports_nothing_heavy(tmp_path, command):
    run_of().save(tmp_path)
    assert not imported_by(*command, str(tmp_path)) & {"numba", "pandas", "pint", "scipy", "sklearn", "sympy"}


def test_a_mistake_is_one_message_on_standard_error(cli):
    result = cli("show nowhere", exit_code=2)
    assert result.stdout == ""
    assert result.stderr.startswith("Error: There is no nowhere.")
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_console_that_lacks_a_headers_letters_still_shows_the_run(tmp_path, encoding):
    table = mixes().rename(columns={"strength (MPa)": "抗压强度 (MPa)"})
    run_of(table=table, targets=("抗压强度 (MPa)",)).save(tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "eqbench", "show", tmp_path],
        capture_output=True,
        check=True,
        env={**os.environ, "PYTHONIOENCODING": encoding},
    )
    assert "6.1*cement/water*ln(age) + 2" in done.stdout.decode(encoding)


def test_a_formula_is_not_taken_for_a_file_pattern_on_windows(cli, monkeypatch, capsys):
    Path("k.xlsx").touch()
    mixes().rename(columns={"cement (kg/m3)": "x"}).to_csv("mixes.csv", index=False)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**{**vars(os), "name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["eqbench", "fit", "mixes.csv", "--formula", "k*x"])
    monkeypatch.setattr("eqbench.cli.gc", Mock())
    main(standalone_mode=False)
    assert "Formula: k*x" in capsys.readouterr().out


def test_a_tilde_is_the_home_folder_in_every_path(cli, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    Path("home").mkdir()
    Path("home/gep.toml").write_text("[gep]", encoding="utf-8")
    mixes().to_csv("home/mixes.csv", index=False)
    cli("fit ~/mixes.csv --formula k*cement --out ~/fitted")
    cli("search ~/mixes.csv --rounds 1 --max-size 5 --start ~/fitted --config ~/gep.toml --out ~/run")
    cli("export ~/run --to python -o ~/model.py")
    cli("predict ~/run -o ~/predicted.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert {"fitted", "run", "model.py", "predicted.csv"} < {path.name for path in Path("home").iterdir()}


def test_the_name_of_excels_lock_file_is_an_ordinary_mistake(cli):
    assert "Cannot read" in cli("describe ~$mixes.xlsx", exit_code=2).stderr


def test_targets_that_windows_would_save_in_one_folder_are_refused(cli):
    mixes().assign(Ec=lambda table: table.iloc[:, 0] ** 2, EC=lambda table: table.iloc[:, 1] ** 2).to_csv("mixes.csv")
    assert "--rename EC=EC_2" in cli("search mixes.csv --target Ec --target EC", exit_code=2).stderr
    assert not Path("runs").exists()
