"""The one `lint()` behind the command and the language server, and the loop that applies fixes."""

from tf_graphlint.linter.analysing import Failure
from tf_graphlint.linter.fixing import Candidate, FixResult, Veto, fix
from tf_graphlint.linter.linting import LintOptions, LintResult, lint
from tf_graphlint.linter.units import Units

__all__ = ["Candidate", "Failure", "FixResult", "LintOptions", "LintResult", "Units", "Veto", "fix", "lint"]
