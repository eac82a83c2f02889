"""Self-contained pages for a report, for statistics and for a history."""

from tfmeta.report.html.pages import history_page, notebook_frame, report_page, statistics_page

__all__ = ["history_page", "notebook_frame", "report_page", "statistics_page"]
