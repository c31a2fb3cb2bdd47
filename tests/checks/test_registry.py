"""A code and a name each belong to one rule."""

import pytest

from tf_graphlint.checks.registry import declare, load_checks


def test_second_rule_with_a_code_is_refused():
    load_checks()
    with pytest.raises(ValueError, match="TFG102 is declared twice"):
        declare("TFG102", "another-name", "")


def test_second_rule_with_a_name_is_refused():
    load_checks()
    with pytest.raises(ValueError, match="`eager-method` is declared twice"):
        declare("TFG999", "eager-method", "")
