models:
  - name: int_liftmart__ledger_quality
    description: Ledger rows, and those with empty keys or a time that is left out, per experiment and variant, and whether the variant is a stray.
  - name: int_liftmart__ledger_strays
    description: For each experiment, the times that are believed, and the rows that lie outside them.
  - name: int_liftmart__profiles_quality
    description: One row of counts on the profiles source.
  - name: int_liftmart__unknown_attributes
    description: For each experiment and undated attribute, the profiles that lack it.
  - name: int_liftmart__crossovers
    description: >-
      One row per experiment whose profiles were given another variant after ends, while their windows were
      open.
  - name: int_liftmart__log_counts
    description: Each log's rows by hour, repeats included, with a count and a digest for each input.
  - name: int_liftmart__input_counts
    description: The same counts and digests, as one row per input and day.
  - name: int_liftmart__input_outages
    description: One row per input and outage that holds for it.
  - name: int_liftmart__repeated_keys
    description: The hashes of event ids that occur more than once.
  - name: int_liftmart__repeated_events
    description: The rows of those events, numbered by copy and by version.
  - name: int_liftmart__log_strays
    description: For each log, the times that are believed, and the rows that lie outside them.
  - name: int_liftmart__log_volume
    description: Each log's events by hour, each counted once.
  - name: int_liftmart__variant_volume
    description: Events and new profiles by hour, in each control and in its variants. A run builds it only to explain a dip in a log.
  - name: int_liftmart__log_lateness
    description: How long each log's events usually take to arrive.
  - name: int_liftmart__expired_hours
    description: The hours at the start of a log that an earlier run saw, and that are now gone.
  - name: int_liftmart__log_spans
    description: One row per log, with the stretch in which it is complete and how finely it writes times.
  - name: int_liftmart__log_quality
    description: One row of counts for each log.
  - name: int_liftmart__timeless_events
    description: For each experiment, variant and log, its profiles' events and those of them that have no time.
  - name: int_liftmart__log_ids
    description: One row per log and profile id.
  - name: int_liftmart__source_ids
    description: The ids of each log, of profiles and of identities, with a hash of their loose spelling, and whether the ledger or a link has them.
  - name: int_liftmart__expected_ids
    description: For each experiment and source, the ids of its profiles, and those linked to them, that the source could have.
  - name: int_liftmart__id_matches
    description: How each experiment's ids meet each source's, per shape of id.
  - name: int_liftmart__event_lags
    description: Recently assigned profiles that have an event in each quarter of an hour around their assignment.
  - name: int_liftmart__windows_in_use
    description: The stretches of each log that some profile's window covers.
