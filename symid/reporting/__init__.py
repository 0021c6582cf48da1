"""One document that gathers a whole analysis."""

from symid.reporting.front import Report, report

__all__ = ["Report", "report"]
