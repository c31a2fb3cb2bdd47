"""Python's and NumPy's random numbers as ops of `tf.random`."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import wraps
from typing import Any

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Condition, Draw, Fact
from tf_graphlint.analysis.values.immutable import Array, NoneDimValue, Shape, Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import dtype_of, integer, pending_of, python_type
from tf_graphlint.fixes import api, devices
from tf_graphlint.fixes.api import FixSite, SiteFix, SiteValues, fixes, replacing
from tf_graphlint.fixes.rewriters.control_flow.truth import branches_agree
from tf_graphlint.fixes.rewriters.shapes import indexing
from tf_graphlint.fixes.scopes import def_use, surroundings
from tf_graphlint.fixes.scopes.node_parts import arguments_of, elements_of
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, call_of, code, dtype_code, listed

_OTHER_GENERATOR = (
    "the numbers have 32 bits and come from TensorFlow's generator, which Python's seeds do not set"
)
_MESSAGE = "draw it with `tf.random`"
_PYTHON = ("random", "random.Random()", "random.SystemRandom()")
_NUMPY = ("np.random", "np.random.default_rng()", "np.random.RandomState()")
_UNIFORM, _NORMAL, _INT32 = "{tf}.random.uniform", "{tf}.random.normal", dtype_code("int32")

DrawArguments = dict[str, SiteValues]
Distribution = Callable[[FixSite[Call], DrawArguments], Code | None]


def _draws(python: str = "", numpy: str = "", *, xla: bool = True) -> Callable[[Distribution], Distribution]:
    """Registers a distribution for signatures such as `"uniform(a:low b:high), random()"`.

    A parameter is known to the distribution by the name after its colon, if it has one.
    """

    def register(distribution: Distribution) -> Distribution:
        signatures = {
            f"{owner}.{name}": parameters.rstrip(")")
            for owners, text in ((_PYTHON, python), (_NUMPY, numpy))
            for name, _, parameters in (entry.partition("(") for entry in text.split(", ") if entry)
            for owner in owners
        }

        @wraps(distribution)
        def rewriter(fix_site: FixSite[Any]) -> SiteFix | None:
            calls = _frozen_calls(fix_site)
            given = _bound(calls, signatures[calls.fact.callee]) if calls else None
            if calls is None or given is None or (not xla and api.is_compiled(calls)):
                return None
            # Parameters that are arrays would decide the shape.
            is_broadcast = any(
                argument.rank for name, argument in given.items() if name not in ("size", "a", "p", "x")
            )
            new = None if is_broadcast and "size" not in given else distribution(calls, given)
            caveats = () if xla else devices.without_xla(fix_site.facts)
            return replacing(fix_site.site, new, _MESSAGE, _OTHER_GENERATOR, *caveats) if new else None

        rewriter.__doc__ = f"{distribution.__doc__} Unsafe: {_OTHER_GENERATOR}."
        fixes(*signatures)(rewriter)
        return distribution

    return register


def _bound(calls: FixSite[Call], signature: str) -> DrawArguments | None:
    names = {entry.partition(":")[0]: entry.rpartition(":")[2] for entry in signature.split()}
    given = calls.bind(" ".join(names))
    return given and {names[name]: argument for name, argument in given.items()}


def _frozen_calls(fix_site: FixSite[Fact]) -> FixSite[Call] | None:
    """The calls that make a draw. A generator's methods are recorded under another name than the draw."""
    draws = api.seen(fix_site, fix_site.site, Draw)
    calls = [Call(draw.at, draw.callee, draw.arguments, draw.result) for draw in draws]
    is_direct = all(call.direct for call in api.seen(fix_site, fix_site.site, Call))
    tests = {use.site for draw in draws for use in draw.uses if isinstance(use, Condition)}
    is_sound = is_direct and all(branches_agree(fix_site, test) for test in tests)
    return FixSite(calls, fix_site.facts_at) if calls and is_sound else None


def _number(argument: SiteValues, dtype: str = "float32") -> Part:
    """A tensor of another dtype is not converted, as a Python number is."""
    value = argument.value
    own = "int32" if isinstance(value, NoneDimValue) else dtype_of(value)
    is_typed = isinstance(value, Tensor | NoneDimValue) or (
        dtype == "int32" and python_type(value) == "float"
    )
    return (
        code("{tf}.cast({0}, {1})", argument.site, dtype_code(dtype))
        if is_typed and own != dtype
        else argument.site
    )


def _shape(given: DrawArguments) -> Part:
    size = given.get("size")
    if size is None or python_type(size.value) == "NoneType":
        return "[]"
    if size.rank == 0 or isinstance(size.value, NoneDimValue):
        return code("[{0}]", size.site)
    if isinstance(size.value, Sequence | Shape) or size.rank == 1:
        return size.site
    node = size.site.node
    # What an object keeps was made before the trace, so it has static sizes, and need not be a tensor.
    if isinstance(node, ast.Attribute) and node.attr == "shape" and syntax.base_name(node) != "self":
        return code("{tf}.shape({0})", size.site.at(node.value))
    return code("{tf}.reshape({0}, [-1])", size.site)


def _op(op: str, given: DrawArguments, **parameters: str) -> Code:
    """`parameters` names the argument that each keyword of the op takes."""
    values = {keyword: _number(given[name]) for keyword, name in parameters.items() if name in given}
    if len(values) == len(parameters):
        return call_of(op, _shape(given), *values.values())
    return call_of(op, _shape(given), **values)


@_draws(
    "random(), uniform(a:low b:high)", "uniform(low high size), random(size), random_sample(size), ranf(size)"
)
def _uniform(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """Uniform draws become `tf.random.uniform`. A condition on any draw needs branches that match."""
    if "low" in given and "high" not in given:
        return call_of(_UNIFORM, _shape(given), _number(given["low"]), "1.0")
    return _op(_UNIFORM, given, minval="low", maxval="high")


@_draws("gauss(mu sigma), normalvariate(mu sigma)", "normal(loc scale size), standard_normal(size)")
def _normal(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """Normal draws become `tf.random.normal`."""
    mean, deviation = ("mu", "sigma") if fix_site.fact.callee.startswith("random.") else ("loc", "scale")
    return _op(_NORMAL, given, mean=mean, stddev=deviation)


@_draws("lognormvariate(mu:mean sigma)", "lognormal(mean sigma size)")
def _lognormal(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """Log-normal draws become `tf.exp` of `tf.random.normal`."""
    return code("{tf}.exp({0})", _op(_NORMAL, given, mean="mean", stddev="sigma"))


@fixes(*(f"{owner}.{name}" for owner in _NUMPY for name in ("rand", "randn")))
def _by_spread_shape(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`np.random.randn(*shape)` becomes `tf.random.normal(shape)`, and likewise `rand`.

    Unsafe: the numbers have 32 bits, and Python's seeds do not set them.
    """
    calls, arguments = _frozen_calls(fix_site), arguments_of(fix_site.site.node)
    if calls is None or len(arguments) != 1 or not isinstance(arguments[0], ast.Starred):
        return None
    new = call_of(_UNIFORM if calls.fact.method == "rand" else _NORMAL, fix_site.site.at(arguments[0].value))
    return replacing(fix_site.site, new, _MESSAGE, _OTHER_GENERATOR)


@fixes(*(f"{owner}.uniform" for owner in (*_PYTHON, *_NUMPY)))
def _between_spread_bounds(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`random.uniform(*bounds)` becomes `tf.random.uniform([], *bounds)`.

    Unsafe: the numbers have 32 bits, and Python's seeds do not set them.
    """
    calls = _frozen_calls(fix_site)
    match fix_site.site.node:
        case ast.Call(args=[ast.Starred(bounds)], keywords=[]) if calls:
            # NumPy takes a third one for the size.
            if calls.fact.callee.startswith("random.") or len(calls.fact.arguments.positional) == 2:
                new = code(_UNIFORM + "([], *{0:atom})", fix_site.site.at(bounds))
                return replacing(fix_site.site, new, _MESSAGE, _OTHER_GENERATOR)
    return None


@_draws(numpy="rand(d0 d1 d2 d3 d4), randn(d0 d1 d2 d3 d4)")
def _by_dimensions(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """`rand` and `randn` become `tf.random.uniform` and `tf.random.normal`."""
    shape = listed([argument.site for argument in given.values()])
    return call_of(_UNIFORM if fix_site.fact.method == "rand" else _NORMAL, shape)


def _above(argument: SiteValues) -> Part:
    number = integer(argument.value) if argument.site.text.isdecimal() else None
    return code("{0:atom} + 1", _number(argument, "int32")) if number is None else str(number + 1)


@_draws(
    "randint(a:low b:high), randrange(start:low stop:high step)",
    "randint(low high size), integers(low high size), random_integers(low high size)",
)
def _integers(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """Integer draws become `tf.random.uniform` of int32, with the same bounds."""
    call, shape = fix_site.fact, _shape(given)
    includes = call.method == "random_integers" or (
        call.method == "randint" and call.callee.startswith("random.")
    )
    if "low" not in given or any(argument.rank for name, argument in given.items() if name != "size"):
        return None
    if any(abs(integer(argument.value) or 0) >= 2**31 - includes for argument in given.values()):
        return None
    if "step" in given:
        return _stepped(given)
    high = given.get("high", given["low"])
    low = _number(given["low"], "int32") if "high" in given else str(int(includes))
    return call_of(_UNIFORM, shape, low, _above(high) if includes else _number(high, "int32"), dtype=_INT32)


def _stepped(given: DrawArguments) -> Code | None:
    """Only for numbers that are written out."""
    try:
        values = range(*(ast.literal_eval(given[name].site.node) for name in ("low", "high", "step")))
    except (KeyError, TypeError, ValueError):
        return None
    index = call_of(_UNIFORM, "[]", "0", str(len(values)), dtype=_INT32)
    return code("{0}{1} * {2}", f"{values.start} + " * bool(values.start), str(values.step), index)


@_draws("getrandbits(k)")
def _bits(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """`getrandbits` becomes `tf.random.uniform` of int32, for up to 30 bits."""
    bits = integer(given["k"].value) if given else None
    return call_of(_UNIFORM, "[]", "0", str(2**bits), dtype=_INT32) if bits and 0 < bits < 31 else None


@_draws("betavariate(alpha beta)", "beta(a b size)", xla=False)
def _beta(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """Beta draws become a helper that combines two gamma draws. Not under XLA."""
    size = given.pop("size", None)
    if len(given) < 2 or (size is None and any(argument.rank for argument in given.values())):
        return None
    return call_of(
        "{_random_beta}", *(given[name].site for name in sorted(given)), size=size.site if size else None
    )


@_draws("gammavariate(alpha:shape beta:scale)", "gamma(shape scale size)", xla=False)
def _gamma(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """Gamma draws become `tf.random.gamma`, times the scale. Not under XLA."""
    if "shape" not in given or given["shape"].rank:
        return None
    drawn = _op("{tf}.random.gamma", given, alpha="shape")
    return code("{0} * {1:atom}", drawn, _number(given["scale"])) if "scale" in given else drawn


@_draws("expovariate(lambd)", "exponential(scale size)")
def _exponential(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """Exponential draws become the logarithm of `tf.random.uniform`."""
    drawn = code("-{tf}.math.log1p(-{tf}.random.uniform({0}))", _shape(given))
    if "lambd" in given:
        return code("{0} / {1:atom}", drawn, _number(given["lambd"]))
    return code("{0} * {1:atom}", drawn, _number(given["scale"])) if "scale" in given else drawn


@_draws(numpy="poisson(lam size)", xla=False)
def _poisson(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """Poisson draws become `tf.random.poisson`, for one rate. Not under XLA."""
    if "lam" not in given or given["lam"].rank:
        return None
    return call_of("{tf}.random.poisson", _shape(given), _number(given["lam"]), dtype=_INT32)


@_draws(numpy="binomial(n p size)")
def _coin(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """A binomial draw of one trial becomes a comparison with `tf.random.uniform`."""
    if not {"n", "p"} <= given.keys() or integer(given["n"].value) != 1 or given["p"].rank:
        return None
    return code(
        "{tf}.cast({tf}.random.uniform({0}) < {1:atom}, {tf}.int32)",
        _shape(given),
        _number(given["p"]),
    )


@_draws(numpy="permutation(x)", xla=False)
def _permutation(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """`permutation(n)` becomes `tf.random.shuffle(tf.range(n))`. Not under XLA."""
    count = given.get("x")
    if count is None or not (count.rank == 0 or isinstance(count.value, NoneDimValue)):
        return None
    return code("{tf}.random.shuffle({tf}.range({0}))", _number(count, "int32"))


def _random_index(options: SiteValues) -> Code:
    written = elements_of(options.site.node)
    is_counted = written and not any(isinstance(node, ast.Starred) for node in written)
    count = str(len(written)) if is_counted else code("len({0})", options.site)
    return call_of(_UNIFORM, "[]", "0", count, dtype=_INT32)


def _is_data(fix_site: FixSite[Call]) -> bool:
    """A string that is drawn may be an option of an op, such as a method of resizing, and not data."""
    calls = (
        use for draw in api.seen(fix_site, fix_site.site, Draw) for use in draw.uses if isinstance(use, Call)
    )
    return all(
        call.callee.startswith(("tf.io.", "tf.strings.", "tensor.", "os.path.", "str.")) for call in calls
    )


@_draws("choice(seq:a)", "choice(a size replace p)")
def _choice(fix_site: FixSite[Call], given: DrawArguments) -> Code | None:
    """`choice` among numbers, strings or tensors becomes a random index. Weights and sizes go to a helper."""
    options = given.get("a")
    if options is None:
        return None
    if len(given) == 1 and sorted(map(ast.unparse, elements_of(options.site.node))) == ["False", "True"]:
        return code(_UNIFORM + "([]) < 0.5")
    value = options.value
    is_repeatable = not any(isinstance(node, ast.Call) for node in ast.walk(options.site.node))
    if len(given) == 1 and indexing.are_tensors(value) and is_repeatable:
        return code("{_pick}({0}, {1})", options.site, _random_index(options))
    is_count = python_type(value) == "int" and fix_site.fact.callee.startswith("np.")
    if not (indexing.is_table(value) or isinstance(value, Array) or is_count):
        return None
    is_nested = (options.rank or 0) > 1
    if not pending_of(fix_site.fact.result) or (options.dtype == "string" and not _is_data(fix_site)):
        return None
    if len(given) == 1 and is_count:
        return call_of(_UNIFORM, "[]", "0", options.site, dtype=_INT32)
    if len(given) == 1 and is_repeatable:
        return code("{tf}.gather({0}, {1})", options.site, _random_index(options))
    others = {name: argument.site for name, argument in given.items() if name != "a"}
    return None if is_nested else call_of("{_random_choice}", options.site, **others)


@fixes("frozen-random")
def _choice_of_function(fix_site: FixSite[Draw]) -> SiteFix | None:
    """`random.choice` among functions, whose result is only called, becomes `tf.switch_case`.

    Unsafe: Python's seeds do not set the choice.
    """
    calls = _frozen_calls(FixSite([fix_site.fact], fix_site.facts_at))
    options = (
        (_bound(calls, "seq:a") or calls.bind("a") or {}).get("a")
        if calls and calls.fact.method == "choice"
        else None
    )
    if options is None or not indexing.are_functions(options.value):
        return None
    return indexing.choice_of_function(fix_site, options.site, _random_index(options), _OTHER_GENERATOR)


@fixes("frozen-random")
def _shuffled_steps(fix_site: FixSite[Draw]) -> SiteFix | None:
    """A list of functions that is shuffled, and then applied to one value in a loop, goes to a helper.

    Nothing else reads the list afterwards. Not under XLA. Unsafe: Python's seeds do not set the order.
    """
    site, statement = fix_site.site, surroundings.statement_of(fix_site.site)
    if not fix_site.fact.callee.endswith(".shuffle") or api.is_compiled(fix_site):
        return None
    match [statement.node, *surroundings.following(statement)[:1]]:
        case [
            ast.Expr(ast.Call(args=[ast.Name(steps)], keywords=[])),
            ast.For(
                target=ast.Name(step),
                iter=ast.Name(iterated),
                body=[ast.Assign([ast.Name(result)], ast.Call(ast.Name(called), [ast.Name(given)], []))],
                orelse=[],
            ) as loop,
        ] if (iterated, called, given) == (steps, step, result):
            end = def_use.end_of(loop)
            if any(def_use.later_reads(name, site.at(loop), end) for name in (steps, step)):
                return None
            new = code("{0} = {_in_random_order}({1}, {0})", result, steps)
            caveats = ("Python's seeds do not set the order", "each function has to keep the dtype")
            return SiteFix(
                (Rewrite(statement, new, site.at(loop).span.end),),
                "draw the order with `tf.random`",
                (*caveats, *devices.without_xla(fix_site.facts)),
                frozenset(site.at(node) for node in ast.walk(loop) if isinstance(node, ast.expr)),
            )
    return None
