"""A fix is unsafe where an input can tell it from the original, and safe where no such input can come."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.rewriting import fixed, load, repaired, traced, unconverted
from tf_graphlint.fixes import api
from tf_graphlint.fixes.questions import UNDECLARED
from tf_graphlint.fixes.rewriters import load_rewriters
from tf_graphlint.fixes.rewriters.host_code.from_tables import ROWS
from tf_graphlint.fixes.text.templates import code

TABLE = "TABLE = np.array([0.1, 0.2, 0.7])\nIDS = {'oak': 0, 'pine': 1}\nDEBUG = False"

DIFFERING = [
    ("return int(np.log2(s))", "last digit"),
    ("return np.floor(np.log10(x))", "last digit"),
    ("return tf.cast(np.exp(x), tf.int32)", "last digit"),
    ("return (np.array(x) / 49).astype('uint8')", "last digit"),
    ("return np.std(x) > 0", "last digit"),
    ("return int(batch.shape[0] / 49)", "last digit"),
    ("return int(batch.shape[0] * 1e6)", "a large number or NaN"),
    ("return math.floor(i) * int(i)", "32 bits"),
    ("return not np.exp(s)", "decide its truth"),
    ("return max(0.5, j.numpy())", "also where it gave an integer"),
    ("return IDS.get(word.numpy().decode(), 0.5) * np.array(ids)", "also where it gave an integer"),
    ("return tf.cast(j.numpy().item() / 3, tf.float64)", "to float32 first"),
    ("return tf.stack([np.array([byte, byte]), np.array([byte, byte])])", "made int32"),
    ("n = int(i)\nif np.any(x > 0):\n    n -= 2\nreturn n", "32 bits"),
    ("return min([int(j), np.array(batch).shape[0]])", "32 bits"),
    ("return tf.stack([row * 2 for row in batch])", "keeps the rank"),
    ("return len(ids) * 2 // np.sum(ids)", "not to divide by 0"),
    ("return int(word.numpy())", "not every spelling"),
    ("return '%d' % int(s)", "AutoGraph gives"),
    ("return np.roll(x, j.numpy())", "cast to int32"),
    ("n = batch.shape[0]\nreturn n * (n - 1) // 2", "wrap around"),
    ("n = batch.shape[0]\nfor _ in range(40):\n    n = n * 2\nreturn n", "wrap around"),
    ("return image.shape[0] / image.shape[1] > 1", "goes on with NaN"),
    ("return np.max(batch) == 1", "goes on with NaN"),
    ("return '%.1f' % math.log2(i)", "goes on with NaN"),
    ("a = np.abs(x)\nif DEBUG:\n    a.tofile('x')\nreturn a", "not analysed with a tensor"),
    ("return i.numpy() is True", "not analysed with a tensor"),
    ("return np.clip(x, a_max=tf.random.uniform([]), a_min=-tf.random.uniform([]))", "in its turn"),
    ("seen = [1, 2]\nif np.any(x > 0):\n    x = x + seen.pop()\nreturn x", "happens once"),
    ("return [0.5, 1700000001][i]", "7 digits"),
    ("return j.numpy().item() * 1000", "wrap around"),
    ("return batch.shape[0] * 10**12", "wrap around"),
    ("return 2 ** i.numpy().item()", "negative exponent"),
    ("return 1 - math.sqrt(s)", "float32"),
    ("return s.numpy().item() > 0.1", "round `0.1`"),
    ("return s.numpy() in (0.1, 0.5)", "to float32"),
    ("return math.exp(s)", "overflows"),
    ("return byte.numpy() + 1", "NumPy 1 widens"),
    ("return np.std(x) * 1e30", "NumPy 1 widens"),
    ("return np.array([byte, byte]) * i.numpy()", "NumPy 1 chooses"),
    ("return np.clip([byte, byte], -1, 300)", "does not fit"),
    ("return -np.array([byte, byte])", "negate"),
    ("return np.array(x) // 0.1", "rounds the quotient"),
    ("return np.array(ids) // i.numpy()", "divisor of 0"),
    ("return np.array(ids) % int(i)", "AutoGraph makes"),
    ("return np.average(batch, weights=batch[:1])", "broadcast"),
    ("return np.sort(x)", "NaN"),
    ("grids = np.meshgrid(x, x)\ngrids *= i.numpy()\nreturn grids", "repeated the list"),
    ("n = int(j)\nif np.any(x > 0):\n    n -= 2\nreturn n", "32 bits"),
    ("return s.numpy().item() ** 0.5", "complex number"),
    ("return not s.numpy() <= 1", "opposite comparison"),
    ("big = np.abs(x) > 1\nreturn ~big", "opposite comparison"),
    ("return np.logical_not(np.less(x, 1))", "opposite comparison"),
    ("return np.argmax(x)", "NaN"),
    ("return max(0.0, s)", "NaN"),
    ("return np.max(ids)", "no integers at all"),
    ("return np.fft.fft2(batch)", "empty"),
    ("from skimage import transform\nreturn transform.rotate(image, 30)", "spreads"),
    ("from skimage import transform\nreturn transform.rotate(image, 30, order=0)", "halfway"),
    ("return np.take(TABLE, ids)", "out of range"),
    ("return TABLE[ids]", "out of range"),
    ("a = np.array(m)\nred = a[..., 0]\nred /= 2\nreturn a", "in place"),
    ("a = np.array(m)\nb = a.reshape(-1)\na *= 2\nreturn b", "in place"),
    ("a = np.array(m)\nb = np.flip(a)\na[0] = 5\nreturn b", "in place"),
    ("a = np.array(m)\nheld = {'k': a}\nheld['k'] += 1\nreturn a", "in place"),
    ("a = np.array(m)\nfor row in a:\n    row -= 1\nreturn a", "in place"),
    ("a = np.array(ids)\na /= 2\nreturn a", "change the dtype"),
    ("try:\n    return np.abs(x)\nexcept ValueError:\n    return np.abs(x) + 1", "`except`"),
    ("total = 0.0\nfor v in x.numpy():\n    total += v\nreturn total", "tensor loop"),
    ("return np.abs(batch).shape == np.abs(image).shape", "holds `None`"),
    ("return IDS.get(word.numpy(), 0)", "`bytes` from `str`"),
    ("return word.numpy() == 'oak'", "`bytes` from `str`"),
    ("return word.numpy().decode()[5]", "past the end"),
    ("return word.numpy().decode('ascii')", "not ASCII"),
    ("return word.numpy().decode().rsplit('aa')", "overlap"),
]

RULED_OUT = [
    "return np.log2(x)",
    "return np.max(x), np.median(batch), x / (np.std(x) + 1e-7)",
    "h, w = image.shape[:2]\nreturn tf.reshape(image, [h * w * 3]), image / (h * w)",
    "return IDS[word.numpy().decode()] + 1",
    "return np.floor(np.array(x) / 4)",
    "return max(0.5, i.numpy()), [1, 0.5][i] * x",
    "return np.sum(ids) / len(ids), np.sum(ids) > len(ids)",
    "return tf.stack([item * 2 for item in ids])",
    "return np.mean(ids) > 1",
    "return int(batch.shape[0] * 0.7), batch.shape[0] * 3 + 1",
    "return int(np.count_nonzero(x)) * 2",
    "return int(i.numpy()), byte.numpy().item() * 200",
    "return s.numpy().item() > 0.5",
    "return np.array([byte, byte]) + 1, np.clip([byte, byte], 0, 255)",
    "return np.array(ids) // 2",
    "return np.sort(ids), np.argmax(ids), np.max([i, i]), max(i, 2)",
    "return np.median(x), np.fft.fft(x)",
    "return TABLE[i]",
    "x = np.array(x)\nx /= 2\nx -= np.mean(x)\nreturn x",
    "a = np.array(x).reshape(2, 2)\na += 1\nreturn a",
    "count = 0\nfor v in x.numpy():\n    count += 1\nreturn count",
    "return IDS.get(word.numpy().decode(), 0), word.numpy() == b'oak'",
]


def caveats_of(source, folder):
    fix = fixed(source, folder, "2.22")
    assert fix.is_changed
    return "\n".join(fix.caveats)


@pytest.mark.parametrize(("body", "words"), DIFFERING)
def test_a_fix_that_may_differ_says_how(body, words, tmp_path):
    assert words in caveats_of(traced(body, TABLE), tmp_path)


@pytest.mark.parametrize("body", RULED_OUT)
def test_a_fix_is_safe_where_the_hazard_is_ruled_out(body, tmp_path):
    assert caveats_of(traced(body, TABLE), tmp_path) == ""


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("np.sqrt(x)", "wider floats"),
        ("x.numpy() + 1", "no booleans"),
        ("np.square(x)", "booleans"),
        ("np.floor(x)", "2**53"),
        ("math.floor(x)", "taken to be a float"),
        ("x.numpy().item()", "taken to be a float"),
        ("np.fliplr(x)", ""),
        ("np.mean(x)", "16 bits"),
        ("x.numpy() / 255", ""),
    ],
)
def test_a_dtype_that_is_not_known_is_not_assumed(body, words, tmp_path):
    caveats = caveats_of(f"@tf.function\ndef f(x: tf.Tensor):\n    return {body}", tmp_path)
    assert words in caveats and bool(caveats) == bool(words)


def test_every_row_declares_where_it_is_exact():
    assert [row.callee for rows in ROWS.values() for row in rows if row.exact is None] == []


def test_a_row_that_declares_nothing_is_unsafe(tmp_path, monkeypatch):
    source = traced("return np.ravel(m)")
    assert caveats_of(source, tmp_path) == ""
    monkeypatch.setitem(ROWS, "np.ravel", [replace(row, exact=None) for row in ROWS["np.ravel"]])
    assert caveats_of(source, tmp_path) == UNDECLARED


@pytest.mark.parametrize(("exact_for", "caveats"), [(None, UNDECLARED), ("any tensor", "")])
def test_a_rewriter_that_declares_nothing_is_unsafe(exact_for, caveats, tmp_path, monkeypatch):
    load_rewriters()
    monkeypatch.setitem(api.REWRITERS, "np.ravel", [])
    monkeypatch.setattr(api, "EXACT_FOR", {})

    @api.fixes("np.ravel", exact_for=exact_for)
    def flattened(fix_site):
        return api.replacing(fix_site.site, code("{tf}.reshape(m, [-1])"), "reshape it")

    assert caveats_of(traced("return np.ravel(m)"), tmp_path) == caveats


@pytest.mark.parametrize("name", ["step", "tick"])
@pytest.mark.parametrize(("left", "is_fixed"), [("x", False), ("tf.reduce_sum(x)", True)])
def test_no_name_says_that_a_condition_is_one_value(name, left, is_fixed, tmp_path):
    source = f"""
        import settings
        import tensorflow as tf

        @tf.function(autograph=False)
        def f(x: tf.Tensor):
            return x if {left} > settings.{name} else -x
        """
    assert fixed(source, tmp_path).is_changed == is_fixed


def test_a_number_may_not_change_its_dtype_in_a_tensor_loop(tmp_path):
    source = traced(
        "r = i.numpy().item()\nfor row in batch:\n    r += row[0]\nreturn r", "", "jit_compile=True"
    )
    assert not fixed(source, tmp_path).is_changed


@pytest.mark.parametrize(
    "body", ["return word if np.any(x > 0) else np.array(x)", "return (x > 0) * s.numpy().item()"]
)
def test_values_that_no_dtype_joins_have_no_safe_fix(body, tmp_path):
    fix = fixed(traced(body), tmp_path)
    assert fix.caveats or fix.remaining


def test_xla_skips_a_nan(tmp_path):
    assert "NaN" in caveats_of(traced("return np.max(x)", "", "jit_compile=True"), tmp_path)


def test_xla_does_not_check_even_one_index(tmp_path):
    assert "out of range" in caveats_of(traced("return TABLE[i]", TABLE, "jit_compile=True"), tmp_path)


def test_an_argument_is_no_longer_changed(tmp_path):
    source = traced("a = np.array(x)\nscale(a)\nreturn a", "def scale(a):\n    a *= 2")
    assert "in place" in caveats_of(source, tmp_path)


def mapped(body, options=""):
    return f"{TABLE}\ndef f(x):\n    return {body}\ntf.data.Dataset.range(4).batch(2).map(f{options})\n"


@pytest.mark.parametrize("body", ["np.take(TABLE, x)", "np.max(tf.cast(x, tf.float32))"])
def test_a_dataset_stays_on_the_cpu(body, tmp_path):
    assert caveats_of(mapped(body), tmp_path) == ""


@pytest.mark.parametrize("is_parallel", [False, True])
def test_a_bridge_round_a_generator_is_unsafe_in_a_parallel_map(is_parallel, tmp_path):
    body = "np.random.triangular(0, 1, 2 + x.numpy()).astype('float32')"
    caveats = caveats_of(mapped(body, ", num_parallel_calls=2" * is_parallel), tmp_path)
    assert ("in any order" in caveats) == is_parallel


@pytest.mark.parametrize(("target", "is_compiled"), [("2.15", False), ("2.22", True)])
def test_keras_3_may_compile_an_op_that_xla_lacks(target, is_compiled, tmp_path):
    source = """
        class Hits(tf.keras.layers.Layer):
            def call(self, x):
                return np.flatnonzero(x > 0)
        """
    fix = fixed(source, tmp_path, target)
    assert fix.is_changed
    assert any("jit_compile=False" in caveat for caveat in fix.caveats) == is_compiled


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("source", "given", "meant"),
    [
        (unconverted("return i != 0 and 4 // i > 1"), np.int32(0), False),
        (unconverted("return 0 < i < 4 // i"), np.int32(0), False),
        (traced("return tf.size(np.rot90(np.fliplr(image)))"), np.zeros((0, 2, 3), np.float32), 0),
        (traced("return int(np.log2(i))"), np.int32(8), 3),
        (traced("return math.floor(math.log10(i))"), np.int32(999_999_999), 8),
        (traced("return math.floor(s * 1024)"), np.float32(2**30), 2**40),
        (traced("return i.numpy().item() * 1000"), np.int32(1_700_000_000), 1_700_000_000_000),
        (traced("return batch.shape[0] * 10**9"), np.zeros((5, 3), np.float32), 5 * 10**9),
        (traced("n = int(i.numpy())\nif n > 0:\n    n = n + 1\nreturn n"), np.int32(2**31 - 1), 2**31),
        (traced("return tf.size(tf.range(3)[: j.numpy()])"), np.int64(2**32 + 1), 3),
        (traced("return tf.size(np.zeros([j, tf.rank(j) + 2]))", "", "jit_compile=True"), np.int64(3), 6),
        (traced("return tf.size(np.fft.rfft(tf.ones(8), j))"), np.int64(4), 3),
        (traced("return np.isin(j, [2**60])"), np.int64(2**60 + 1), False),
        (traced("return np.isnan(np.median(batch))"), np.zeros((0, 3), np.float32), True),
        (traced("return {2**60: 1}.get(j, 0)"), np.int64(2**60 + 1), 0),
    ],
)
def test_a_safe_fix_agrees_at_the_edge(source, given, meant, tmp_path):
    fix = repaired(source, tmp_path)
    assert not fix.caveats
    assert load(fix.after).f(given).numpy() == meant


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("body", "given"),
    [
        ("return int(image.shape[0] / image.shape[1])", np.zeros((2, 0, 3), np.float32)),
        ("return math.floor(s)", np.float32("nan")),
        ("return int(np.log2(i))", np.int32(0)),
    ],
)
def test_a_safe_fix_raises_where_python_did(body, given, tmp_path):
    import tensorflow as tf

    fix = repaired(traced(body), tmp_path)
    assert not fix.caveats
    with pytest.raises(tf.errors.InvalidArgumentError):
        load(fix.after).f(given)


@pytest.mark.tensorflow
def test_bytes_that_are_not_text_still_raise(tmp_path):
    import tensorflow as tf

    function = load(repaired(traced("return word.numpy().decode().lower()"), tmp_path).after).f
    assert function("ÉTÉ").numpy().decode() == "été"
    with pytest.raises(tf.errors.InvalidArgumentError):
        function(b"\xff")


@pytest.mark.parametrize(("op", "is_known"), [("nn.dropout", False), ("image.adjust_brightness", True)])
def test_an_op_has_to_be_known_to_take_a_tensor_for_an_argument(op, is_known, tmp_path):
    caveats = caveats_of(traced(f"return tf.{op}(image, s.numpy())"), tmp_path)
    assert ("accept a tensor" in caveats) != is_known


@pytest.mark.parametrize(("effect", "is_safe"), [("SEEN.append(1)", False), ("pass", True)])
def test_the_effects_of_a_function_under_a_new_tensor_condition_count(effect, is_safe, tmp_path):
    setup = (
        f"SEEN = []\ndef doubled(t):\n    {effect}\n    return 2 * t\ndef scaled(t):\n    return doubled(t)"
    )
    result = fixed(traced("if np.any(ids > 0):\n    x = scaled(x)\nreturn x", setup), tmp_path, "2.22")
    assert result.is_changed
    assert (not result.caveats) == is_safe


def test_the_digits_of_a_draw_decide_nothing(tmp_path):
    source = "@tf.function\ndef f(x: tf.Tensor):\n    return x + np.random.randn(3) * 0.1"
    assert "last digit" not in caveats_of(source, tmp_path)


def test_a_fix_that_hides_another_finding_says_so(tmp_path):
    source = "@tf.function\ndef f(x: tf.Tensor):\n    return x.numpy(), tf.stack([row * 2 for row in x])"
    assert "may no longer be reported" in caveats_of(source, tmp_path)


def test_two_questions_give_one_caveat_for_one_difference(tmp_path):
    source = (
        "@tf.function\ndef f(x: tf.Tensor, y: tf.Tensor):\n    return np.flip(x) if np.any(x > 0) else 0.5"
    )
    assert len({line for line in caveats_of(source, tmp_path).splitlines() if "the branches" in line}) == 1
