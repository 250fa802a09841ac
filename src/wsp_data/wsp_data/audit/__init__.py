"""The audit: how well the operator's link worked during a take."""

from wsp_data.audit.labels import CLEAN, RISK, AuditThresholds, Metrics, judge, summarise

__all__ = ["CLEAN", "RISK", "AuditThresholds", "Metrics", "judge", "summarise"]
