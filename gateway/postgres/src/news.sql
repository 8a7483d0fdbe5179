-- What concerns the node $1. It is one statement, so that a reader which is gone has no records beyond these.
-- $2 and $3: the followed replies, with their last records. $4: the awaited ids. $5: when an unowned reply expired.
WITH followed AS (SELECT * FROM unnest($2::bigint[], $3::bigint[]) AS f (number, position))

SELECT 'input' AS news, NULL AS name, r.reply AS number, r.position, r.kind, r.text, r.detail, r.data
FROM followed AS f JOIN tutur_records AS r ON r.reply = f.number AND r.position > f.position AND r.kind <> 'message'

UNION ALL SELECT 'orphaned', NULL, f.number, NULL, NULL, NULL, NULL, NULL FROM followed AS f
WHERE NOT EXISTS (SELECT FROM tutur_replies AS r JOIN tutur_nodes ON epoch = r.reader WHERE r.number = f.number)

UNION ALL SELECT 'waiting', account, latest, NULL, NULL, NULL, NULL, NULL
FROM (SELECT account, max(number) AS latest, max(active_at) AS active_at FROM tutur_replies WHERE holder = 0
      GROUP BY account) AS w
WHERE coalesce((SELECT epoch = $1 FROM tutur_leases AS l WHERE l.account = w.account),
               account = '' OR active_at < $5 AND NOT EXISTS (SELECT FROM tutur_nodes WHERE account = ANY (offers)))

UNION ALL SELECT 'cancelled', id, NULL, NULL, NULL, NULL, NULL, NULL FROM tutur_replies WHERE holder = $1 AND is_cancelled

UNION ALL SELECT 'ended', a.id, NULL, NULL, r.receipt, NULL, NULL, NULL
FROM unnest($4::text[]) AS a (id) LEFT JOIN tutur_replies AS r ON r.id = a.id
WHERE r.id IS NULL OR r.holder IS NULL

UNION ALL SELECT 'letters', account, NULL, NULL, NULL, NULL, NULL, NULL
FROM (SELECT DISTINCT account FROM tutur_letters WHERE body IS NOT NULL) AS unread
WHERE EXISTS (SELECT FROM tutur_leases AS l WHERE l.account = unread.account AND epoch = $1)

UNION ALL SELECT 'layout',
    concat((SELECT string_agg(concat(epoch, is_leaving, cardinality(offers)), ' ') FROM tutur_nodes),
           (SELECT concat(' ', count(*), ' ', sum(epoch)) FROM tutur_leases)),
    NULL, NULL, NULL, NULL, NULL, NULL

ORDER BY position
