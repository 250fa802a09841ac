# A take is clean when it is within all of these. docs/guides/audit.md defines each statistic.
max_delay_ms: 100
delay_statistic: median  # Or p95.
max_dropped_frames: 3
min_tracking: 0.95
max_lost_inputs: 0.05    # As a share of those sent.
max_gap_s: 1.0           # With no picture shown, no tracking sample, or the take's clock stalled.
