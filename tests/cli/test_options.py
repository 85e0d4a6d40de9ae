"""What every command shares: --version, --debug, and a console that lacks some letters."""

from importlib.metadata import version

from typer.testing import CliRunner

from elsr.cli import app


def test_version():
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"elsr {version('elsr')}\n")


def test_debug_lets_the_error_through_for_that_run_alone(tmp_path):
    loud = CliRunner().invoke(app, ["--debug", "tables", str(tmp_path)])
    assert isinstance(loud.exception, ValueError)
    quiet = CliRunner().invoke(app, ["tables", str(tmp_path)])
    assert isinstance(quiet.exception, SystemExit) and quiet.stderr.startswith("Error: ")


def test_a_cp1252_console_does_not_end_a_run(tmp_path):
    options = ["--data", "digits", "--per-class", "2", "--repeats", "1", "--export-splits"]
    result = CliRunner("cp1252").invoke(app, ["study", "--out", str(tmp_path / "λ"), *options])
    assert result.exit_code == 0 and "\\u03bb" in result.stdout
