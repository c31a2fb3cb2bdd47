"""Fixes of strings, paths, look-ups, printing and assertions."""

import pytest

from tests.support.rewriting import (
    assert_no_native_fix,
    assert_repairs,
    inputs_of,
    load,
    repaired,
    traced,
    unconverted,
)

IDS = 'IDS = {"oak": 3, "birch": 1, "pine": 2}'
NAMES = 'NAMES = ["birch", "pine", "oak"]'

REPAIRED = {
    "case": traced("return line.lower(), path.upper()"),
    "strip": traced('return line.strip(), line.lstrip(), line.rstrip("\\tex"), line.strip(" 1]^")'),
    "split": traced('return line.split(","), line.split(), path.split("/", 1), word.split("oak")'),
    "rsplit": traced('return path.rsplit(".", 1)[0], word.rsplit(".", 1)'),
    "partition": traced('head, mark, tail = path.partition("/")\nreturn head, mark, tail'),
    "unpacked columns": traced('a, b, c = line.split(",")\nreturn int(a), b + "!", c.strip()'),
    "replace": traced('return line.replace(".b*", "\\\\1"), path.replace(OLD, "_")', 'OLD = "."'),
    "affixes": traced(
        'return path.endswith((".png", ".gif")), path.startswith("data/"), path.endswith(E)', 'E = "g.jpg"'
    ),
    "classes": traced('return word.isalpha(), line.split(",")[0].isdigit()'),
    "join": traced('return " ".join(line.split(",")[1:]), "-".join([word.upper(), "x"])'),
    "lengths": traced('text = line.numpy().decode()\nreturn len(text), len(text.split(","))'),
    "slices": traced("name = path.numpy().decode()\nreturn name[:-4], name[9:12], name[-1], name[50:]"),
    "label from folder": traced('return NAMES.index(word.numpy().decode("utf-8"))', NAMES),
    "paths": traced(
        """
        stem, suffix = os.path.splitext(os.path.basename(path))
        return os.path.join(os.path.dirname(path), "masks", stem + "_mask" + suffix), os.path.split(path)[1]
        """
    ),
    "mask path": traced(
        'stem = os.path.splitext(path)[0]\nreturn f"{ROOT}/{stem}_{SIZE:03d}.png"', 'ROOT, SIZE = "r", 7'
    ),
    "substring": traced('return "Cat" in path, "a.b" not in line, PART in path', 'PART = "dog"'),
    "substitute": traced('return re.sub(r"([a-z])\\.", r"\\1 ", path), re.sub("[^0-9]+", "", line)'),
    "compiled pattern": traced('return DIGITS.sub("#", line)', 'DIGITS = re.compile("[0-9]+")'),
    "functions by key": traced("return OPS[word](x)", 'OPS = {"oak": tf.abs, "pine": tf.negative}'),
    "converted path": traced("return tf.convert_to_tensor(os.path.basename(path))"),
    "search": traced('if re.search(r"[0-9]+\\.v", path):\n    return 1\nreturn 0'),
    "numbers": traced('return f"{s:.2f} of {i:03d}", "%5.1f%% %d" % (s, s), "{0:.3e}".format(s)'),
    "Python values in a percent format": traced(
        'return "%5s_%d_%d" % (TAG, SCALE, i)', 'TAG, SCALE = "a", 2.5'
    ),
    "number of a file": traced('return "img_" + str(i.numpy()) + ".png"'),
    "dictionary": traced("return IDS[word]", IDS),
    "built dictionary": traced(
        "return IDS[word]", NAMES + "\nIDS = {name: k for k, name in enumerate(NAMES)}"
    ),
    "default": traced("return x * WEIGHTS.get(i, 1.0)", "WEIGHTS = {1: 0.25, 5: 4}"),
    "names by number": traced("return NAMES[byte]", 'NAMES = {0: "a", 2: "b", 300: "c"}'),
    "membership": traced('return i in (1, 5), word in {"oak"}, word not in IDS, byte in [258, 0]', IDS),
    "in a tensor": traced("return 2 in ids"),
}

LEFT = {
    "return from a Python loop": traced(
        'for name in NAMES:\n    if name in path.numpy().decode():\n        return name\nreturn ""', NAMES
    ),
    "another encoding": traced('return line.numpy().decode("latin-1").upper()'),
    "look-ahead": traced('return re.sub(r"a(?=b)", "", line)'),
    "empty match": traced('return re.sub(r"a*", "-", line)'),
    "groups": traced('return re.match(r"(a)", line).group(1)'),
    "no default": traced("return IDS.get(word)", IDS),
    "objects": traced("return T[word]", 'T = {"oak": None, "pine": 1}'),
    "percentage": traced('return f"{s:.1%}"'),
    "print under XLA": traced("print(s)\nreturn s", options="jit_compile=True"),
    "print to a file": traced("print(s, file=LOG)\nreturn s", 'LOG = open("log")'),
    "raise after other work": traced('if s > 0:\n    tf.print(s)\n    raise ValueError("no")\nreturn s'),
}

CHECKS = {
    "assert": traced('assert s > 0, "not positive"\nreturn s'),
    "assert without AutoGraph": unconverted('assert s > 0 and s < 9, f"not positive: {s:.1f}"\nreturn s'),
    "raise": traced('if s < 0:\n    raise ValueError("not positive: %f" % s)\nreturn s'),
    "raise if both agree": traced('if (s < 0) == (s < 9):\n    raise ValueError("not positive")\nreturn s'),
    "raise if not": traced('if not s > 0:\n    raise ValueError("not positive")\nreturn s'),
    "raise without AutoGraph": unconverted('if not s > 0:\n    raise ValueError("not positive")\nreturn s'),
}


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", REPAIRED)
def test_the_graph_computes_what_the_original_did(name, tmp_path):
    assert_repairs(REPAIRED[name], tmp_path)


@pytest.mark.parametrize("name", LEFT)
def test_no_fix(name, tmp_path):
    assert_no_native_fix(LEFT[name], tmp_path)


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", CHECKS)
def test_a_check_fails_only_on_bad_input(name, tmp_path):
    import tensorflow as tf

    function = load(repaired(CHECKS[name], tmp_path).after).f
    assert function(*inputs_of(function, 0)) == 1.5
    with pytest.raises(tf.errors.InvalidArgumentError, match="not positive"):
        function(*inputs_of(function, 1))


@pytest.mark.tensorflow
def test_a_missing_key_raises(tmp_path):
    import tensorflow as tf

    function = load(repaired(REPAIRED["dictionary"], tmp_path).after).f
    with pytest.raises(tf.errors.InvalidArgumentError, match="elm"):
        function("elm")


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    "statement",
    [
        'print("loss", s)',
        'print(f"loss {s}")',
        'print("loss {:.2f}".format(s), flush=True)',
        'print("loss", s.numpy())',
    ],
)
def test_every_call_prints_the_value(statement, tmp_path, capfd):
    function = load(repaired(traced(f"{statement}\nreturn s"), tmp_path).after).f
    capfd.readouterr()
    for call in range(2):
        function(*inputs_of(function, call))
    printed = capfd.readouterr().err
    assert "loss 1.5" in printed
    assert "loss -0.25" in printed
