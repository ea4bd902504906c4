"""The UDFs as Python functions, and what xlwings Lite needs of the package."""

import inspect
import subprocess
import sys
from importlib.metadata import entry_points, packages_distributions, requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bayes_xl import udfs
from bayes_xl.functions import FUNCTIONS


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_udf_has_its_name_help_and_signature(function):
    udf = getattr(udfs, function.name)
    assert (udf.__name__, udf.__doc__) == (function.name, function.help)
    assert list(inspect.signature(udf).parameters) == [each.name for each in function.arguments]


def test_arguments_may_be_named_or_left_out():
    assert udfs.LAPLACE_RULE(trials=6, successes=3, prior_trials=4) == 0.4
    assert udfs.LAPLACE_RULE(3, prior_trials=4) == udfs.LAPLACE_RULE() == "#N/A"


@pytest.mark.parametrize("named", [{"trails": 6}, {"successes": 6}])
def test_a_misspelt_or_repeated_name_is_a_type_error(named):
    with pytest.raises(TypeError):
        udfs.LAPLACE_RULE(3, **named)


@pytest.mark.parametrize("was_collecting", [True, False])
def test_importing_leaves_garbage_collection_as_it_was(was_collecting):
    script = f"""
import gc, weakref
(gc.enable if {was_collecting} else gc.disable)()
cycle = lambda: None
cycle.itself, reference = cycle, weakref.ref(cycle)
import bayes_xl.udfs
del cycle
gc.collect()
assert (gc.isenabled(), reference()) == ({was_collecting}, None)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_entry_point_for_xlwings_lite_is_this_module():
    assert entry_points(group="xlwings_lite")["bayes_xl"].load() is udfs


def test_the_formulas_run_on_what_pyodide_installs():
    everything = {canonicalize_name(Requirement(line).name) for line in requires("bayes-xl")}
    in_pyodide = {
        requirement.name
        for requirement in map(Requirement, requires("bayes-xl"))
        if not requirement.marker or requirement.marker.evaluate({"sys_platform": "emscripten"})
    }
    assert in_pyodide == {"numpy", "scipy", "xlwings"}

    absent = [
        module
        for module, owners in packages_distributions().items()
        if canonicalize_name(owners[0]) in everything - in_pyodide
    ]
    script = f"""
import sys
sys.modules.update(dict.fromkeys({absent}))
from bayes_xl import udfs
for name, function in udfs.FUNCTIONS.items():
    getattr(udfs, name)(*function.example)
"""
    assert "python_calamine" in absent
    subprocess.run([sys.executable, "-c", script], check=True)
