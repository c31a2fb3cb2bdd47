"""What generated programs are made of. The calls of the tables' rows come from `tests/fixes/tables/calls.py`.

`«a|b»` is one of its options. `$role` is a value of that role, the same one throughout a template, and
`$role2` is another. `$new` and `$new2` are fresh names.

| Role | Value |
|---|---|
| `x`, `y`, `v`, `s`, `image` | An array or a tensor: any, one shaped like `x`, a vector, a square matrix |
| `t`, `n`, `i`, `ids` | A scalar, a small count, an index, a vector of indices |
| `tensor`, `text` | A tensor of numbers, and one string tensor |
| `a`, `h`, `c`, `w`, `b` | On the host: an array, a number, a condition, a `str`, `bytes` |
| `call` | A call of one of the tables' functions |
"""

ORDER = "«>|>=|<|<=|==|!=»"
NUMBER = "«0|1|2|3|-1|10|255|1000|0.5|0.1|2.0|1e-07|255.0»"
DTYPE = "«np.float32|np.float64|np.int32|np.int64|np.uint8|'float32'|bool|int|float»"
OPERATOR = "«+|-|*|/|//|%|+|-|*|/»"
UPDATE = "«+=|-=|*=|/=»"
ERROR = "«ValueError|Exception|KeyError|IndexError|ZeroDivisionError|(ValueError, OverflowError)»"

SOURCES = {
    "a": ("$tensor.numpy()", "np.array($x)", "np.asarray($x)", "$tensor.numpy().copy()", "$call", "$call"),
    "h": (
        "$t.numpy()",
        "$t.numpy().item()",
        "«int|float»($t«|.numpy()»)",
        "np.«sum|max|min|mean|std|argmax|count_nonzero|median|size»($x)",
        "«int|float»(np.«sum|max|mean»($x))",
        "len($a)",
        "$a.«size|shape[0]|shape[-1]|ndim|sum()|max()|mean()»",
        "«math|np».«log2|log10|sqrt|exp|floor|ceil»($t)",
    ),
    "c": (
        f"$h {ORDER} {NUMBER}",
        f"$h {ORDER} $h2",
        f"np.«any|all»($x {ORDER} «0|1|2»)",
        "np.«isnan|isfinite»($x).«any|all»()",
        f"len($a) {ORDER} «0|1|4»",
        "$w «in|not in» «LABELS|NAMES|'a/cat.png'»",
        "$w.«startswith|endswith»(«'a'|'.png'|('é', 'cat')|''»)",
        "$w «==|!=» «'cat'|''»",
    ),
    "w": ("$text.numpy().decode(«|'utf-8'»)",),
    "b": ("$text.numpy()",),
}
"""How to get a host value where the program has none yet."""

NUMBERS = (
    f"$a {OPERATOR} {NUMBER}",
    f"{NUMBER} {OPERATOR} $«a|h»",
    f"$h {OPERATOR} «{NUMBER}|$h2»",
    f"$a {OPERATOR} $«h|a2»",
    f"$«a|h» {ORDER} «{NUMBER}|$h2»",
    "$«a|h» ** «2|0.5|-1|3»",
    "«-|~|abs»($«a|h»)",
    "($a > 0) «&|^|+|*» ($a < 2)",
    f"$a.astype({DTYPE})",
    f"«int|float|round|bool|math.floor|math.ceil»($h«| {OPERATOR} {NUMBER}»)",
    "round($h, «1|-1»)",
    f"«min|max»(«$h, {NUMBER}|{NUMBER}, $h|$h, $h2|[$h, $h2, 1]»)",
    "«sum|min|max|any|all|len»($«v|a»)",
    "divmod($h, «2|0.5»)",
    "$a.«T|size|shape|real|tolist()|flatten()|copy()|sum(axis=0)|min()|argmax()|round()|any()|cumsum()»",
    "$a[«0|-1|1:|::-1|:2|..., 0|None|$i|:$n|-$n:|$ids|[1, 0]»]",
    f"$a[$a {ORDER} «0|1»]",
    "«WEIGHTS|SIZES|NAMES|CODES»[«$i|int($i)|$i.numpy()»]",
    "«WEIGHTS|$tensor»[$ids]",
    "CODES.get(int($i), «0|-1|0.5»)",
    "int($i) in «SIZES|CODES|(0, 1)»",
    "«np.zeros|tf.zeros|tf.ones»(«$tensor.shape|$tensor.shape[0]|(len($x), 2)|[$tensor.shape[0], 2]»)",
    "tf.reshape($tensor, [«$tensor.shape[0]|len($tensor)», -1])",
    f"$tensor {OPERATOR} «$h|$a|len($tensor)|$tensor.shape[0]»",
    f"«len($tensor)|$tensor.shape[0]» {OPERATOR} {NUMBER}",
    "«[0.5]|(1, 2)|'ab'» * «len($x)|int($n)»",
    "tf.fill(«$tensor.shape[0]|[len($x)]|[int($n)]», «1|$h»)",
    "tf.«reduce_sum|abs|square|convert_to_tensor|constant|zeros_like»($«a|h»)",
    "tf.cast($«a|h», tf.«float32|int32|float64»)",
    "tf.«maximum|add|multiply»($tensor, $«a|h»)",
    "tf.«concat|stack»([$tensor, $a], 0)",
    "«tf.stack|np.array|sum»([item * 2 for item in $«tensor|a»])",
    "«any|all»(«[$c, $c2]|item > 0 for item in $v»)",
    "$c «and|or» $c2",
    "not $«c|h»",
    f"$h «or|and» {NUMBER}",
    "0 «<|<=» $h < 2",
    "isinstance($«a|h», «np.ndarray|float|int»)",
)

TEXT = (
    "$«w|b».«lower|upper|strip|split|isalpha|isdigit»()",
    "$w.«strip|lstrip|rstrip»(«'/'|'a.'|' '»)",
    "$w.«split|rsplit»(«'/'|'.'|', '»«|, 1»)«|[0]|[-1]|[1]|[1:]»",
    "$b.split(b'/')[«0|-1|-2»]",
    "$w.partition(«'.'|'/'»)[«0|1|2»]",
    "$w.replace(«'.'|'a'|''|$w2», «'_'|''|'\\\\1'»)",
    "$«w|b»[«:3|-4:|2:|1:-1|0|-1|:$n»]",
    "len($«w|b|w.split('/')»)",
    "$w + «'.png'|$w2»",
    "$w.encode(«|'ascii'»)",
    "'«-|»'.join(«$w.split('/')|[$w, $w2]»)",
    "«int|float»($«w|b»)",
    "os.path.«basename|dirname|splitext|split»($w)",
    "os.path.join(«'data', $w|$w, 'a.png'|$w, $w2»)",
    "re.sub(«'[^a-z]'|' +'|'a.'|'^a'|'t$'|r'\\d+'», «''|'_'», $w)",
    "LABELS«[$w]|.get($w, -1)|.get($b, 0)»",
    "NAMES.index($w)",
    "'«a|é|»' in $w«|.split('/')»",
    'f"{$«h|w»}_{$h2«|:d|:04d|:.2f|:8.3e»}"',
    "«'%d'|'%s'|'%05.1f'» % $h",
    "«'{}'|'{:03d}'».format($h)",
    "str($«h|w|b»)",
    "tf.strings.length($«w|b»)",
)

UPDATES = (
    "$new = «$a|$a[0]|$a[..., 0]|$a[1:]|$a.T|$a.reshape(-1)|np.«asarray|ravel|flipud|copy»($a)»\n"
    f"$«new|new|a» «{UPDATE} 2|[0] = 1»",
    f"$new = «$x|$x[..., 0]|$x[:1]»\n$new {UPDATE} 2",
    f"$new = $call\n$new {UPDATE} «2|0.5|$h»",
    f"$«a|h» {UPDATE} «{NUMBER}|$h2|$a2»",
    f"$a[«0|-1|1:|$i|$ids|$a > 1|..., 0»] «=|=|+=|*=» «{NUMBER}|$h»",
    "$new = [$a, $a2]\n$new[0] += 1",
    "$new = {'data': $a}\n$new['data'] *= 2",
    "«$a.sort()|$a.fill(0)|np.clip($a, 0, 1, out=$a)|halve($a)|$new = halve($a)»",
    "for $new in $a:\n    $new -= 1",
    "$a[0], $a[1] = $a[1], $a[0]",
    "$new, $new2 = «$a[:2]|$a.shape|$w.split('.')|$a, $a»",
)

GUARDS = (
    f"$new = $h2 != 0 and $h «//|/|%» $h2 {ORDER} 1",
    "$new = $h / $h2 if $h2 «!= 0|> 0|» else «0|0.0»",
    "$new = len($v) > «0|2» and $v[«0|2»] > 0",
    "$new = np.«max|mean|argmax»($a) if «len($a)|$a.size|len($a) > 0» else «0|0.0|-1»",
    "$new = math.«log|sqrt»($h) if $h > 0 else 0.0",
    "$new = «WEIGHTS|SIZES»[$i] if 0 <= int($i) < 3 else 0",
    "$new = $w in LABELS and LABELS[$w] > 0",
    "$new = $«a|h|w» if $c else $«a2|h2|w2»",
    "$new = $x\nif $c:\n    $new = $call",
    f"if $c:\n    $«a|h» «= {NUMBER}|{UPDATE} 2»",
    f"if $c:\n    $new = $h {OPERATOR} 2\nelse:\n    $new = «{NUMBER}|$h2»",
    "if $c:\n    raise ValueError('out of range')",
    "assert $c",
    f"$new = «0|0.0|$h»\nfor item in «$a|$v|range(int($n))|range(len($x))»:\n    $new {UPDATE} item",
    "$new = 0\nfor index, item in enumerate($v):\n    if item > 1:\n        $new = index",
    "$new = tf.zeros([], $tensor.dtype)\nfor left, right in zip($tensor, $tensor2):\n"
    "    $new += tf.reduce_sum(left * right)",
    "$new = []\nfor item in $tensor:\n    $new.append(item * 2)\n$new = tf.stack($new)",
    "$new = int($n)\nwhile $new > 1:\n    $new «//=|-=» 2",
)

HANDLERS = (
    f"try:\n    $new = «$call|float($w)|int($w)|LABELS[$w]|SIZES[int($i)]|$h / $h2|math.log($t)|int($h)»\n"
    f"except {ERROR}:\n    $new = «0|0.0|-1»",
    f"$new = 0.0\nwith contextlib.suppress({ERROR}):\n    $new = «float($w)|math.sqrt($t)|np.max($x)»",
    "try:\n    $new = $call\nfinally:\n    $new2 = 1",
)

EAGER_USES = (
    *("result",) * 4,
    "np.«asarray|sum|abs|shape»(result)",
    "«float|int|bool|len|list|str»(result)",
    "json.dumps(result)",
    'f"{result}"',
    f"result {OPERATOR} «2|0.5|np.float64(3)»",
    "result.«astype('float32')|tolist()|sum()|copy()|shape[0]|upper()|numpy()»",
    "result[«0|-1|[0, 1]»]",
    "1 if result else 2",
    "halve(result)",
    "{result: 1}.get(1)",
    "tf.cast(result, tf.float32)",
    "result == «1|'cat'»",
)
"""What an eager caller does with the result."""

GLOBALS = {
    "AXIS": "AXIS = int(os.environ.get('NO_SUCH_SETTING', 0))",
    "WEIGHTS": "WEIGHTS = np.array([0.1, 2.5, 16777217.0])",
    "SIZES": "SIZES = [8, 300, 5000000000]",
    "NAMES": "NAMES = ['cat', 'é', '']",
    "LABELS": "LABELS = {'cat': 0, 'é': 1, '12': 2}",
    "CODES": "CODES = {0: 10, 1: 20, -1: 30}",
    "halve": "def halve(values):\n    values /= 2\n    return values",
}

IMPORTS = {
    **{name: f"import {name}" for name in ("contextlib", "json", "math", "os", "re", "cv2")},
    "np": "import numpy as np",
    **{name: f"import {name}" for name in ("scipy.ndimage", "scipy.special", "skimage")},
    "tf": "import tensorflow as tf",
}
