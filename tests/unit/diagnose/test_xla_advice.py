"""What is said of the "XLA off" switch must hold in the user's own installation."""

from dataclasses import replace

import pytest

from builder.diagnose.causes import all_switches
from builder.report.actions import actions
from builder.report.verdicts import headline
from builder.search.verdict import Verdict, VerdictKind
from tests.unit.results import a_result
from tests.unit.simulation import known_good

FLAG = "TF_XLA_FLAGS=--tf_xla_auto_jit=-1"


@pytest.mark.parametrize(
    ("tensorflow", "keras", "in_code"),
    [
        ("2.19.1", "3.11.3", "jit_compile=False in compile() and tf.function()"),
        ("2.15.1", "2.15.0", "jit_compile=False in compile(), tf.function() and Keras 2's optimizers"),
        ("2.10.1", "2.10.0", "jit_compile=False in compile() and tf.function()"),
        ("2.7.4", "2.7.0", "jit_compile=False in tf.function()"),
        ("2.4.4", "2.4.3", "experimental_compile=False in tf.function()"),
    ],
)
def test_the_advice_names_the_arguments_that_this_release_has(tensorflow, keras, in_code, tmp_path):
    origin = known_good(tensorflow, keras=keras)
    switched = replace(origin, variables=all_switches()["xla-off"].variables)
    result = replace(a_result(tmp_path), origin=origin, verdict=Verdict(VerdictKind.FIXED, recommended=switched))
    assert dict(actions(result))["Fix in place"] == f"export {FLAG}  # with {in_code}"
    assert headline(result) == f"It trains with {FLAG} and {in_code}."
