# A made-up streaming service. true_effects.csv holds what each variant really did.

ledger: {path: ledger.csv}        # who was assigned to what, and when
profiles: {path: profiles.csv}    # what was known of them beforehand

logs:
  views:
    path: views.parquet
    completeness_by: [platform]
    # The log lost six hours. Delete this line, and the guard finds them and stops the run.
    outages: [{from: 2026-01-13 15:00, until: 2026-01-13 21:00}]
  rentals: {path: rentals.parquet}
  stalls: {path: stalls.parquet, columns: {profile_id: data_centre}}

metrics:                          # each covers the 7 days from assignment
  viewed: {log: views, aggregate: any, margin: 0.03}   # a loss of under 3 points is tolerable
  plays: {log: views, aggregate: count}
  minutes: {log: views, aggregate: sum, value: minutes}
  anime_plays: {log: views, aggregate: count, where: "genre = 'anime'"}
  rented: {log: rentals, aggregate: any, description: Rented a film}
  stalls: {log: stalls, aggregate: count, better: lower}
  spend: {column: spend, unit: $, description: What a new customer spent in the shop}   # a column of the ledger

experiments:
  new_recommender:                # it has an end, so it gets one planned look
    owner: discovery
    hypothesis: With better recommendations, more people find something to watch.
    control: old
    ends: 2026-02-01
    where: not is_staff
    primary: [viewed]
    secondary: [plays, minutes, anime_plays]
    covariates: [plan, tenure_days]
    segments: [plan]

  autoplay:                       # it has none, so its intervals allow for daily looks
    owner: playback
    hypothesis: If something starts by itself, people watch for longer.
    control: off
    allocation: {off: 2, next_episode: 1, previews: 1}
    primary: [minutes]
    guardrails: [viewed]

  one_click:                      # no window has closed yet, but its results so far raise an alarm
    owner: payments
    hypothesis: With one step fewer, more people rent a film.
    control: old
    ends: 2026-03-09
    stopping: sequential          # it may be decided on any day until then
    primary: [rented]

  routing:                        # a switchback: each data centre takes turns, an hour at a time
    owner: playback
    hypothesis: Streams stall less if they come from the nearest server.
    control: least_busy
    allocation: {least_busy: 1, nearest: 1}
    starts: 2026-02-02
    ends: 2026-02-16
    switchback: {period: 1h, washout: 10m}
    primary: [stalls]

  last_year:                      # a holdout: its control got none of these launches
    control: held_out
    ends: 2025-12-29
    primary: [spend]
    holdout_for: [film_bundles, wish_list, saved_cards]

  # Ten finished experiments are enough to shrink the lifts in spend. launched says what went live.
  gift_cards:   {owner: payments, control: old, primary: [spend], launched: old, ends: 2025-07-21}
  film_bundles: {owner: payments, control: old, primary: [spend], launched: new, ends: 2025-08-04}
  trailers:     {owner: discovery, control: old, primary: [spend], launched: old, ends: 2025-08-18}
  wish_list:    {owner: discovery, control: old, primary: [spend], launched: new, ends: 2025-09-01}
  price_badges: {owner: payments, control: old, primary: [spend], launched: old, ends: 2025-09-15}
  staff_picks:  {owner: discovery, control: old, primary: [spend], launched: old, ends: 2025-09-29}
  saved_cards:  {owner: payments, control: old, primary: [spend], launched: new, ends: 2025-10-13}
  top_ten:      {owner: discovery, control: old, primary: [spend], launched: old, ends: 2025-10-27}
  reminders:    {owner: discovery, control: old, primary: [spend], launched: old, ends: 2025-11-10}
  pre_orders:   {owner: payments, control: old, primary: [spend], launched: old, ends: 2025-11-24}

selection_bias:
  viewer_survey:                  # those who answered, against every profile
    sample: {path: survey.csv}
    population: {path: profiles.csv}
    outcomes: [satisfaction]
    auxiliaries: [plan, tenure_days]
    thresholds: {satisfaction: 61}
