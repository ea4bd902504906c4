import pytest

from bayes_xl.cli.progress import progress_bar


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_shows_the_bar(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar("Writing") as progress:
        progress(3, 8)
    printed = capsys.readouterr()
    assert ("3/8" in printed.err) == is_terminal
    assert not printed.out
