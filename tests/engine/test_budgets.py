"""Every program is analysed to an end, and `--verbose` says where that meant giving up."""

from tests.support import command
from tests.support.files import write_project
from tests.support.snippets import assert_marks, codes, program


def test_recursion_ends():
    assert_marks("""
        def ping(x, depth):
            return pong(x, depth + 1)
        def pong(x, depth):
            return ping(x, depth + 1) + np.sum(x)  # TFG101
        tf.function(ping)(tf.ones(2), 0)
    """)


def test_an_import_cycle_ends():
    files = {
        "left.py": "from right import *\nfrom right import total as again\ntotal = again",
        "right.py": "from left import total\ndef peak(x):\n    return np.max(x)  # TFG101",
    }
    assert_marks(
        "from left import peak, total\ntf.function(lambda x: total(peak(x)))(tf.ones(2))", files=files
    )


def test_calls_that_multiply_end():
    steps = "".join(
        f"def f{n}(x, k):\n    return f{n + 1}(x, k * 2) + f{n + 1}(x, k * 2 + 1)\n" for n in range(40)
    )
    assert codes(f"{steps}@tf.function\ndef f(x):\n    return np.sum(x) + f0(x, 1)") == ["TFG101"]


def test_loops_within_loops_end():
    loops = "".join(f"{'    ' * depth}for i{depth} in range(6):\n" for depth in range(1, 16))
    assert codes(f"@tf.function\ndef f(x):\n{loops}{'    ' * 16}y = np.sum(x)") == ["TFG101"]


def test_a_huge_function_is_checked_to_its_last_line():
    body = "    x = tf.abs(x)\n" * 7_000
    assert codes(f"@tf.function\ndef f(x):\n{body}    return np.sum(x)") == ["TFG101"]


def test_verbose_names_the_call_that_was_not_followed(tmp_path):
    chain = "".join(f"def f{n}(x):\n    return f{n + 1}(x)\n" for n in range(30))
    folder = write_project(tmp_path, {"deep.py": program(f"{chain}tf.function(f0)(tf.ones(2))\n")})
    assert "`f14` was not followed" in command.run(folder, "check", "--no-cache", "--verbose").output
    assert "not followed" not in command.run(folder, "check", "--no-cache").output
