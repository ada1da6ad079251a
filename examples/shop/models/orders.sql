-- Made up: an order every three minutes. Free shipping adds 5 to each.
with placed as (
    select
        order_id,
        md5_number(order_id::text) % 4000 as customer_id,
        timestamp '2026-01-01' + to_minutes(3 * order_id) as ordered_at,
        10 + order_id % 41 as basket
    from range(24000) as orders (order_id)
)

select
    placed.order_id,
    assignments.customer_id,
    placed.ordered_at,
    placed.basket + if(assignments.variant = 'new' and placed.ordered_at >= assignments.assigned_at, 5, 0) as amount
from placed
inner join {{ ref('assignments') }} as assignments on placed.customer_id = assignments.customer_id
