seeds:
  - name: liftmart_example_ledger
    description: A is assigned twice, G is in both variants, and H is staff.
    config: &example_only
      enabled: "{{ (var('liftmart').get('example', false) and project_name == 'liftmart') | as_bool }}"
  - name: liftmart_example_profiles
    description: A upgrades a day after assignment, so the plan that counts is basic.
    config: *example_only
  - name: liftmart_example_views
    description: Event 3 arrives twice, and event 4 falls just outside A's window.
    config: *example_only
