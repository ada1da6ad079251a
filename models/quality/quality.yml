models:
  - name: int_liftmart__visible_events
    description: The events that had occurred and arrived by as_of, repeats included.
  - name: int_liftmart__repeated_events
    description: Every copy of an event whose id repeats. A version_number above 1 is a disagreement.
  - name: int_liftmart__events
    description: The visible events, each once.
  - name: int_liftmart__log_volume
    description: Events per log, hour, completeness_by value and hour of delay.
  - name: int_liftmart__log_spans
    description: One row per log, with the span in which no events means no activity.
  - name: int_liftmart__log_quality
    description: One row per log, with counts taken before repeats are removed.
  - name: int_liftmart__ledger_quality
    description: Ledger rows, and those with empty keys, per experiment and variant.
  - name: int_liftmart__profiles_quality
    description: One row of counts on the profiles source.
  - name: int_liftmart__id_overlap
    description: One row per source, on how its profile ids meet the ledger's.
  - name: int_liftmart__windows_in_use
    description: The stretches of each log that some profile's window covers.
