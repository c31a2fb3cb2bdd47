"""The one `lint()` behind the command and the language server, and the loop that applies fixes."""

from tf_graphlint.linter.fix_loop import Candidate, FixResult, Veto, fix
from tf_graphlint.linter.lint_files import LintOptions, LintResult, lint
from tf_graphlint.linter.run.in_process import Failure
from tf_graphlint.linter.run.scheduler import Units

__all__ = ["Candidate", "Failure", "FixResult", "LintOptions", "LintResult", "Units", "Veto", "fix", "lint"]
