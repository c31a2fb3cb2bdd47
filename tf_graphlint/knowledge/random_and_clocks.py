"""Python functions that give another value on each call: random generators and clocks."""

from __future__ import annotations

import re
from functools import cache

from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.names import last_part, table, words

GENERATORS = words("random.Random random.SystemRandom np.random.default_rng np.random.RandomState")
SEEDERS = words("random.seed np.random.seed keras.utils.set_random_seed")
# These, and the libraries that augment data, may take numbers from a generator that all threads share.
MAY_DRAW = re.compile(r"(?i)random|shuffle|\.rvs$|^(albumentations|imgaug|audiomentations|nlpaug)\.")

_INTEGER_DRAWS = words("randint randrange integers getrandbits binomial poisson random_integers permutation")
_FLOAT_DRAWS = words(
    """random uniform gauss normalvariate betavariate gammavariate expovariate lognormvariate triangular rand
    randn normal standard_normal beta gamma exponential lognormal laplace dirichlet random_sample ranf
    multivariate_normal"""
)
PICKS = words("choice choices sample shuffle")
# They only add and multiply their arguments.
TAKE_TENSORS = words("uniform gauss normalvariate", "random.")

CLOCKS: dict[str, HostKind] = table(
    dict.fromkeys(words("time perf_counter monotonic process_time", "time."), "float"),
    dict.fromkeys(words("time_ns perf_counter_ns monotonic_ns", "time."), "int"),
    {"timeit.default_timer": "float"},
    dict.fromkeys(words("datetime.datetime.now datetime.datetime.utcnow"), "object"),
)


@cache
def draw_named(name: str) -> str | None:
    """The distribution that a function of `random` or `np.random`, or a method of a generator, draws from."""
    owner, function = name.rpartition(".")[0], last_part(name)
    from_generator = owner in ("random", "np.random") or owner.removesuffix("()") in GENERATORS
    return function if from_generator and function in _INTEGER_DRAWS | _FLOAT_DRAWS | PICKS else None


def draws_integers(distribution: str) -> bool:
    return distribution in _INTEGER_DRAWS


# Where NumPy's generators take `size`, if not after two parameters.
SIZE_POSITION = table(
    dict.fromkeys(words("random random_sample ranf sample standard_normal"), 0),
    dict.fromkeys(words("choice exponential poisson"), 1),
    {"triangular": 3},
)
DTYPE_POSITION = {"random": 1, "standard_normal": 1, "integers": 3, "randint": 3}
VECTOR_DRAWS = words("permutation dirichlet multivariate_normal")
