-- Made up, in place of your own assignment log.
select
    customer_id,
    if(customer_id % 2 = 0, 'old', 'new') as variant,
    timestamp '2026-01-15' + to_minutes(5 * customer_id) as assigned_at
from range(4000) as customers (customer_id)
