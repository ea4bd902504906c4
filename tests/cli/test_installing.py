"""Which hosts the commands choose, and how they report. The hosts here are mocks."""

from types import SimpleNamespace

import pytest

from bayes_xl.cli import installing
from bayes_xl.cli.installing import Host, doctor, install
from bayes_xl.errors import BayesError
from bayes_xl.hosts.installation import Note, check_answer


def host(title, *findings, present=True, install=lambda: None):
    return SimpleNamespace(
        TITLE=title,
        is_present=lambda: present,
        is_installed=lambda: False,
        install=install,
        diagnose=lambda: iter(findings),
    )


def refuse():
    raise BayesError("It is in use.")


def test_a_fault_in_one_host_does_not_stop_the_next(monkeypatch, capsys):
    hosts = {"excel": host("Excel", install=refuse), "calc": host("Calc", "It works.")}
    monkeypatch.setattr(installing, "_installers", lambda: hosts)
    with pytest.raises(BayesError, match=r"shown for Excel\.$"):
        install()
    assert capsys.readouterr().out == "Excel\n  FAULT It is in use.\nCalc\n  ok    It works.\n"


def test_an_absent_host_is_passed_over_and_a_note_is_no_failure(monkeypatch, capsys):
    hosts = {
        "excel": host("Excel", present=False),
        "calc": host("Calc", Note("Old.\nUpdate.")),
    }
    monkeypatch.setattr(installing, "_installers", lambda: hosts)
    doctor()
    assert capsys.readouterr().out == "Calc\n  note  Old.\n        Update.\n"


@pytest.mark.parametrize(
    ("named", "message"), [(None, "Found neither"), (Host.EXCEL, "needs Windows.*xlwings Lite")]
)
def test_no_host_to_install_into(monkeypatch, named, message):
    monkeypatch.setattr(installing, "_installers", lambda: {"calc": host("Calc", present=False)})
    with pytest.raises(BayesError, match=message):
        install(named)


@pytest.mark.parametrize("answer", [0.98936, 0.0, "#NAME?", None])
def test_the_self_test_takes_only_the_right_answer(answer):
    with pytest.raises(BayesError, match=r"through a host, not 0\.98936"):
        check_answer(answer, "a host", "")
