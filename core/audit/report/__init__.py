"""An audit for other people and programs: one HTML page, a CSV file, and records for JSON."""

from core.audit.report.page import report_html, save_report
from core.audit.report.table import case_record, save_audit_csv

__all__ = ["case_record", "report_html", "save_audit_csv", "save_report"]
