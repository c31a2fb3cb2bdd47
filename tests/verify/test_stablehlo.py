"""What an exported module may hold."""

import pytest

from tf_graphlint.verify.worker.protocol import CannotRun
from tf_graphlint.verify.worker.stablehlo import portable

MODULE = """module @m attributes {{mhlo.is_dynamic = false}} {{
  func.func @main(%arg0: tensor<f32> loc("x.1")) -> tensor<f32> {{
    {}
    return %0 : tensor<f32>
  }}
}}
"""


@pytest.mark.parametrize(
    "line", ["%0 = mhlo.copy %arg0 : tensor<f32>", '%0 = "mhlo.copy"(%arg0) : (tensor<f32>) -> tensor<f32>']
)
def test_a_copy_becomes_a_barrier(line):
    barrier = line.replace("mhlo.copy", "stablehlo.optimization_barrier")
    assert portable(MODULE.format(line)) == MODULE.format(barrier)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("%0 = mhlo.bitcast %arg0 : (tensor<f32>) -> tensor<f32>", "mhlo.bitcast"),
        ('%0:2 = "mhlo.topk"(%arg0) : (tensor<f32>) -> (tensor<f32>, tensor<i32>)', "mhlo.topk"),
        ("mhlo.return %arg0 : tensor<f32>", "mhlo.return"),
        ("%0 = stablehlo.reduce(%arg0 init: %arg0) applies mhlo.add across dimensions = []", "mhlo.add"),
        ("%0 = stablehlo.abs %arg0 {a = #mhlo<precision HIGH>} : tensor<f32>", "mhlo"),
        ("%0 = stablehlo.create_token : !mhlo.token", "mhlo.token"),
    ],
)
def test_another_dialect_is_refused(line, name):
    with pytest.raises(CannotRun, match=f"`{name}`, which is not StableHLO"):
        portable(MODULE.format(line))


def test_text_that_only_names_another_dialect_stays():
    text = MODULE.format('%0 = stablehlo.custom_call @mhlo.erf(%arg0) {note = "#mhlo.a"} : tensor<f32>')
    assert portable(text) == text
