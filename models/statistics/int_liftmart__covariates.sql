{{ config(liftmart.storage('table')) }}

{% set profiles, slots = ref('experiment_profiles'), liftmart.slots() %}

with entries as (
    select *, lower(entry) as attribute from {{ ref('cfg_liftmart__experiment_entries') }}
),

centres as (
    select * from {{ ref('int_liftmart__centres') }}
),

-- A covariate is a category if it is declared one, or has no mean.
listed as (
    select
        entries.*,
        entries.list_name = 'segments' or categories.entry is not null or centres.column_name is null as has_levels,
        entries.attribute in ({{ liftmart.literals(liftmart.setting('profiles', {}).get('undated', []) + ['']) }}) as is_undated,
        coalesce(centres.mean, 0) as centre,
        greatest(abs(centres.lowest), abs(centres.highest)) as largest
    from entries
    left join entries as categories
        on
            entries.experiment_id = categories.experiment_id and entries.entry = categories.entry
            and categories.list_name = 'categories'
    left join centres on entries.experiment_id = centres.experiment_id and 'liftmart_' || entries.attribute = centres.column_name
    where entries.list_name in ('covariates', 'segments')
),

levels as (
    select liftmart_experiment as experiment_id, liftmart_attribute as attribute, label, count(*) as n
    from (
        select
            liftmart_experiment,
            liftmart_attribute,
            coalesce({{ liftmart.pick('liftmart_attribute', liftmart.baseline_columns(profiles, ['covariates', 'segments'])) }}, '')
                as label
        from {{ profiles }}
        inner join (
            select distinct experiment_id as liftmart_experiment, attribute as liftmart_attribute from listed where has_levels
        ) as liftmart_wanted on experiment_id = liftmart_experiment
    ) as labelled
    group by liftmart_experiment, liftmart_attribute, label
),

commonest as (
    select
        *,
        count(*) over (partition by experiment_id, attribute) as n_levels,
        row_number() over (partition by experiment_id, attribute order by label = '' asc, n desc, label asc) as place
    from levels
),

checked as (
    select
        listed.*,
        case
            when listed.list_name = 'segments' and commonest.n_levels > 100 then {{ liftmart.stop_experiment(
                'listed.experiment_id', "'the segment ' || listed.entry || ' has ' || commonest.n_levels || ' values. The limit is 100.'", 'text'
            ) }}
            when listed.has_levels and commonest.n_levels > 100 then {{ liftmart.stop_experiment(
                'listed.experiment_id',
                "'the covariate ' || listed.entry || ' is a category with more than 100 levels, such as \"' || commonest.label"
                ~ " || '\". Group them or, if it should be a number, correct the values that are not.'",
                'text'
            ) }}
            when not listed.has_levels and listed.largest >= 1e75 then {{ liftmart.stop_experiment(
                'listed.experiment_id', "'the covariate ' || listed.entry || ' has values that are not finite. Correct them, or leave them empty.'", 'text'
            ) }}
            -- Being in an undated table may be an outcome, so no term may tell who is not.
            when listed.is_undated then case when listed.has_levels then commonest.label end
            else ''
        end as unknown_level
    from listed
    left join commonest
        on listed.experiment_id = commonest.experiment_id and listed.attribute = commonest.attribute and commonest.place = 1
),

listed_metrics as (
    select * from {{ ref('int_liftmart__experiment_columns') }} where role is not null and not is_past
),

pasts as (
    select
        own.experiment_id,
        own.metric,
        min(case when own.term = 'denominator' then 2 else 1 end + {{ slots.n_parts }} * (past.stretch - 1)) as slot,
        past.column_name,
        count(case when past.is_undated then 1 end) > 0 as is_undated
    from listed_metrics as own
    inner join {{ ref('cfg_liftmart__metric_columns') }} as past on own.pasts_of = past.pasts_of and past.is_past
    group by own.experiment_id, own.metric, past.column_name
)

select
    experiment_id,
    metric,
    'covariates' as list_name,
    slot,
    column_name as covariate,
    null as attribute,
    centres.place,
    false as has_levels,
    coalesce(centres.mean, 0) as centre,
    case when not is_undated then '' end as unknown_level
from pasts
inner join centres using (experiment_id, column_name)

union all

select
    checked.experiment_id,
    own.metric,
    checked.list_name,
    checked.place + case when checked.list_name = 'covariates' then {{ slots.n_pasts }} else 0 end as slot,
    checked.entry as covariate,
    checked.attribute,
    null as place,
    checked.has_levels,
    case when not checked.has_levels then checked.centre end as centre,
    checked.unknown_level
from checked
inner join (select distinct experiment_id, metric from listed_metrics) as own on checked.experiment_id = own.experiment_id
left join pasts
    on own.experiment_id = pasts.experiment_id and own.metric = pasts.metric and checked.entry = pasts.column_name
where pasts.slot is null or checked.list_name = 'segments'
