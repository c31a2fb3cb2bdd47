"""From findings to what the user sees: suppression, baselines and the output formats."""

from tf_graphlint.report.diagnostic import Diagnostic, Report

__all__ = ["Diagnostic", "Report"]
