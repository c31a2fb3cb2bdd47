"""Every program is analysed to an end, and the summary says where that meant giving up."""

import pytest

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


def chain(depth, call="f{}(x)"):
    calls = "".join(f"def f{n + 1}(x):\n    return {call.format(n)}\n" for n in range(depth))
    return f"def f0(x):\n    return np.sqrt(x)\n{calls}tf.data.Dataset.range(3).map(f{depth})\n"


@pytest.mark.parametrize("call", ["f{}(x)", "tf.nest.flatten([tf.function(f{})(y) for y in [x]])"])
def test_a_fault_is_found_far_down(call):
    assert codes(chain(90, call)) == ["TFG101"]


def test_one_decorator_or_method_at_every_level_is_no_recursion():
    logged = "def logged(f):\n    return lambda x: f(x)\n"
    assert codes(logged + chain(30).replace("def ", "@logged\ndef ")) == ["TFG101"]
    assert_marks("""
        class Step:
            def __init__(self, inner): self.inner = inner
            def __call__(self, x): return self.inner(x)
        tf.data.Dataset.range(3).map(Step(Step(Step(Step(lambda x: np.sqrt(x))))))  # TFG101
    """)


def test_a_call_that_was_too_deep_is_followed_for_a_nearer_caller():
    assert codes(f"{chain(120)}tf.data.Dataset.range(3).map(f30)") == ["TFG101"]


def test_a_recursion_that_python_decides_is_followed_to_its_end():
    assert_marks("""
        def down(x, n):
            if n == 0:
                return np.sum(x)  # TFG101
            return down(x + 1, n - 1)
        tf.function(down)(tf.ones(2), 30)
    """)


@pytest.mark.parametrize("use", ["for step in STEPS: step(x)", "[step(x) for step in STEPS]"])
def test_each_function_of_a_long_list_is_followed(use):
    steps = "lambda x: x + 1, " * 70
    assert codes(f"STEPS = [{steps}lambda x: np.sum(x)]\n@tf.function\ndef f(x):\n    {use}") == ["TFG101"]


def test_past_the_allowance_a_layer_is_followed_with_what_its_own_file_cannot_know():
    library = f"""
        def prepare():
            {"a = 1; " * 1600}
        class Masked(keras.layers.Layer):
            def call(self, x, mask=()):
                return x * np.sum(mask)  # TFG101
        class Applied(keras.layers.Layer):
            def __init__(self, function):
                super().__init__()
                self.function = function
            def call(self, x):
                return self.function(x)
    """
    main = """
        from library import Applied, Masked, prepare
        prepare()
        masked, applied = Masked(), Applied(lambda x: np.abs(x))  # TFG101
        tf.function(lambda x: masked(x, x) + applied(x))(tf.ones(2))
    """
    assert_marks(main, files={"library.py": library})


CUT_SHORT = {
    "too many functions": f"@tf.function\ndef f(x):\n    for step in [{'lambda: 1, ' * 9}]:\n"
    "        if step(): break",
    "calls are 100 deep": chain(110),
    "deep": chain(60, "f{}(x)" + " + 1" * 400),
    "the budget of statements is spent": "def g(x): return np.sum(x)\n@tf.function\ndef f(x):\n"
    + "    a = 1\n" * 7_000
    + "    return g(x)",
    "it is not known where the recursion ends": "@tf.function\ndef f(x, n=9):\n"
    "    if os.getenv('STOP'): return x\n    return f(x, n - 1) if n else np.sum(x)\nf(tf.ones(1))",
}


@pytest.mark.parametrize("reason", CUT_SHORT)
def test_the_summary_says_where_traced_code_was_cut_short(tmp_path, reason):
    write_project(tmp_path, {"m.py": program(CUT_SHORT[reason])})
    result = command.run(tmp_path, "check")
    verdict, count, place = result.stdout.splitlines()
    assert (result.exit_code, verdict) == (0, "Nothing was found in the code that was checked.")
    assert count.endswith("cut short in 1 place:")
    assert place.startswith("  m.py:") and place.endswith(reason)
    cached = command.run(tmp_path, "check", "--output-format", "json")
    assert (cached.exit_code, cached.stdout.strip(), cached.stderr.splitlines()) == (0, "[]", [count, place])


def test_only_verbose_lists_every_place_and_the_eager_calls(tmp_path):
    body = "    a = 1\n" * 7_000 + "    g(x)\n" * 5
    source = program(f"def g(x): pass\n@tf.function\ndef f(x):\n{body}def eager(x):\n{body}")
    write_project(tmp_path, {"m.py": source})
    assert command.run(tmp_path, "check").output.count("was not followed") == 3
    assert command.run(tmp_path, "check", "--verbose").output.count("was not followed") == 10
