select t.customer_id
from {{ ref('totals') }} t
join {{ ref('customers') }} c on c.id = t.customer_id
where {{ exceeds('t.total', 'c.credit') }}
