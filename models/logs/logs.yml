models:
  - name: int_liftmart__log_counts
    description: Counts and a fingerprint of the rows as they came, per log, hour, completeness_by value and hour of delay.
  - name: int_liftmart__log_ids
    description: The profile ids that each log has, with their rows and their first and last times.
  - name: int_liftmart__repeated_keys
    description: The hashes of event ids that repeat.
  - name: int_liftmart__repeated_events
    description: Every copy of an event whose id repeats. A version_number above 1 is a disagreement.
  - name: int_liftmart__events
    description: The events that had occurred and arrived by as_of, each once, with an input column for each metric.
  - name: int_liftmart__log_volume
    description: Those events per log, hour, completeness_by value and hour of delay.
  - name: int_liftmart__log_spans
    description: One row per log, with the span in which no events means no activity.
  - name: int_liftmart__log_quality
    description: One row per log, with counts taken before repeats are removed.
  - name: int_liftmart__log_strays
    description: One row per log, with the times between which its events are believed, and the strays outside them.
  - name: int_liftmart__log_lateness
    description: One row per log that has arrival times, with how late its events usually come.
  - name: int_liftmart__expired_hours
    description: The hours at the start of each log whose events a published run had, and that are gone now.
