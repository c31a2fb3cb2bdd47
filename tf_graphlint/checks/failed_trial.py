"""TFG005: what `ready --run` sees go wrong, where no other rule matches."""

from tf_graphlint.checks.registry import declare

FAILED_TRIAL = declare(
    "TFG005", "failed-trial", "A function fails, or gives other results, when it is traced"
)
