models:
  - name: stg_liftmart__identities
    description: One row per pair of ids that identities gives, with when it was first linked.
  - name: int_liftmart__profile_links
    description: >-
      One row per experiment, assigned profile and linked id, with whether that id's outcomes count for the
      profile. The next run takes from it the links that have expired.
  - name: int_liftmart__link_digests
    description: Each experiment's parts of its fingerprint that come from links.
  - name: int_liftmart__logged_ids
    description: One row per analysed profile and id, its own included, with whether it has that id's outcomes and its past.
  - name: int_liftmart__link_counts
    description: Links and linked events, per experiment, variant, stratum and phase.
  - name: int_liftmart__link_quality
    description: For each of the two columns of ids in identities, how many other sources know of them.
  - name: int_liftmart__rehearsal_people
    description: The id under which a rehearsal enrols each linked device, so that a person is one profile.
