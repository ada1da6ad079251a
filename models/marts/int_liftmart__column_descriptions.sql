{{ config(liftmart.storage('step', enabled=liftmart.is_run_on_server())) }}

-- A run describes the published table itself, since a statement for each column would be slow.
{{ liftmart.select_rows(
    {'column_name': 'text', 'description': 'text'},
    liftmart.profile_descriptions(ref('experiment_profiles')).items() | list
) }}
