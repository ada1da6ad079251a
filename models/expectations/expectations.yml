models:
  - name: int_liftmart__expectation_counts
    description: One row per source and entry of its `expectations`, with the rows that break it, or the value that it bounds.
