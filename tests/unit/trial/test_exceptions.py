"""Reading the exception that ended a script."""

import pytest

from builder.model.trial import ScriptFault
from builder.runtime.facts import RaisedException
from builder.trial.exceptions import trial_from_exception
from tests.unit.stacks import library, locate, own


@pytest.mark.parametrize("package", ["tensorflow", "keras", "tf_keras"])
def test_a_file_error_inside_the_framework_is_never_certain_to_be_the_scripts(package):
    stack = (own(5), library(f"{package}/src/saving.py"))
    error = RaisedException(type="IsADirectoryError", message="Is a directory: 'model'", stack=stack, declared=True)
    assert trial_from_exception([error], locate).script_fault is ScriptFault.LIKELY
