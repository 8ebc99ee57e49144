-- One row per table whose name is in $1 and whose schema is in $2, in any letter case. Only pg_catalog is read,
-- since information_schema hides constraints from a role that can only SELECT.
-- Columns that older servers lack are read through to_jsonb.
-- Nothing here may lock a table, as pg_get_expr would.
WITH RECURSIVE spellings (head, tail) AS (
  -- lower(relname) has no index, so each name is spelled out letter by letter,
  -- in every case that some relation starts with.
  SELECT DISTINCT '' COLLATE "C", wanted::name::text COLLATE "C" FROM unnest($1::text[]) wanted
  UNION ALL
  SELECT head || letter, substr(tail, 2)
  FROM spellings,
    LATERAL (SELECT left(tail, 1) COLLATE "default" AS given) g,
    LATERAL (SELECT DISTINCT unnest(ARRAY[given, lower(given), upper(given),
      lower(given COLLATE "C") COLLATE "default", upper(given COLLATE "C") COLLATE "default"]) COLLATE "C" AS letter) l
  WHERE tail <> '' AND starts_with(
    (SELECT relname::text FROM pg_class WHERE relname >= (head || letter)::name ORDER BY pg_class.relname LIMIT 1),
    head || letter))
SELECT n.nspname, c.relname, c.relkind::text,
  -- A new table has a new oid, and a truncated or rewritten one a new file.
  CASE WHEN c.relkind = 'v' THEN '' ELSE c.oid || '.' || c.relfilenode END AS incarnation,
  -- A table that was never analyzed has only the second number, and a standby only the first.
  greatest(c.reltuples, pg_stat_get_live_tuples(c.oid))::bigint AS estimated_rows,
  -- On a small table, looking these up would take longer than they save.
  CASE WHEN c.relpages > 100 THEN (SELECT json_object_agg(s.attname, s.correlation)
    FROM pg_stats s
    WHERE s.schemaname = n.nspname AND s.tablename = c.relname AND s.correlation > 0) END AS correlations,
  c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) AS inherited,
  c.relkind = 'p' AND EXISTS (
    WITH RECURSIVE parts AS (
      SELECT c.oid
      UNION ALL
      SELECT i.inhrelid FROM pg_inherits i JOIN parts ON i.inhparent = parts.oid)
    SELECT FROM parts JOIN pg_class part ON part.oid = parts.oid WHERE part.relkind = 'f') AS foreign_parts,
  (SELECT json_agg(json_build_object(
      'Name', a.attname,
      -- The column's type, and then what is under each domain, also where the domain is an array's element.
      'Types', CASE WHEN t.typtype <> 'd' AND t.typelem = 0 THEN ARRAY[format_type(a.atttypid, a.atttypmod)] ELSE (
        WITH RECURSIVE layers (depth, type_id, modifier, brackets) AS (
          SELECT 0, a.atttypid, a.atttypmod, ''
          UNION ALL
          SELECT depth + 1, d.typbasetype, d.typtypmod, CASE WHEN d.oid = layer.oid THEN brackets ELSE '[]' END
          FROM layers JOIN pg_type layer ON layer.oid = type_id
          JOIN pg_type d ON d.oid = CASE WHEN layer.typtype = 'd' THEN layer.oid ELSE layer.typelem END
          WHERE d.typtype = 'd')
        SELECT array_agg(format_type(type_id, modifier) || brackets ORDER BY depth) FROM layers) END,
      'NotNull', a.attnotnull,
      'NotValid', EXISTS (
        SELECT FROM pg_constraint k
        WHERE k.conrelid = c.oid AND k.contype = 'n' AND k.conkey = ARRAY[a.attnum] AND NOT k.convalidated)
    ) ORDER BY a.attnum)
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped) AS columns,
  (SELECT json_agg(json_build_object(
      'Name', ic.relname,
      'Primary', i.indisprimary,
      'Invalid', NOT i.indisvalid,
      'Deferrable', NOT i.indimmediate,
      'Partial', i.indpred IS NOT NULL,
      'Columns', key.names,
      'OtherEquality', key.other_equality
    ) ORDER BY ic.relname)
    FROM pg_index i JOIN pg_class ic ON ic.oid = i.indexrelid,
    LATERAL (
      SELECT array_agg(a.attname ORDER BY s) AS names,
        bool_or(NOT o.opcdefault AND o.opcname NOT LIKE '%pattern_ops'
          OR i.indcollation[s] <> a.attcollation AND NOT coalesce(l.collisdeterministic, true)) AS other_equality
      FROM generate_series(0, i.indnkeyatts - 1) s
      JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = i.indkey[s]
      JOIN pg_opclass o ON o.oid = i.indclass[s]
      LEFT JOIN pg_collation l ON l.oid = a.attcollation) key
    WHERE i.indrelid = c.oid AND i.indisunique AND i.indexprs IS NULL) AS keys,
  (SELECT json_agg(json_build_object(
      'Name', k.conname,
      'NotValid', NOT k.convalidated,
      'NotEnforced', to_jsonb(k) ->> 'conenforced' = 'false',
      -- A check is evaluated when a row is written, so it proves nothing if its answer can change later.
      'Changeable', k.conbin::text ~ 'SQLVALUEFUNCTION|COERCEVIAIO' OR EXISTS (
        SELECT FROM regexp_matches(k.conbin::text, ':(?:op)?funcid (\d+)', 'g') m JOIN pg_proc f ON f.oid = m[1]::oid
        WHERE f.provolatile <> 'i' OR f.pronamespace <> 'pg_catalog'::regnamespace),
      'Parent', (SELECT ARRAY[pn.nspname, p.relname]
        FROM pg_class p JOIN pg_namespace pn ON pn.oid = p.relnamespace WHERE p.oid = k.confrelid),
      'Columns', (SELECT array_agg(a.attname ORDER BY u.place)
        FROM unnest(k.conkey) WITH ORDINALITY u (num, place)
        JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = u.num),
      'ParentColumns', (SELECT array_agg(a.attname ORDER BY u.place)
        FROM unnest(k.confkey) WITH ORDINALITY u (num, place)
        JOIN pg_attribute a ON a.attrelid = k.confrelid AND a.attnum = u.num),
      'TriggersOff', k.contype = 'f' AND EXISTS (
        WITH RECURSIVE family AS (
          SELECT k.oid
          UNION ALL
          SELECT child.oid FROM pg_constraint child JOIN family ON child.conparentid = family.oid)
        SELECT FROM pg_trigger g JOIN family ON g.tgconstraint = family.oid WHERE g.tgenabled NOT IN ('O', 'A'))
    ) ORDER BY k.conname)
    FROM pg_constraint k
    -- A partitioned parent adds one constraint per partition, none of which promises a row in that partition.
    WHERE k.conrelid = c.oid AND k.contype IN ('c', 'f')
      AND NOT EXISTS (
        SELECT FROM pg_constraint whole WHERE whole.oid = k.conparentid AND whole.conrelid = k.conrelid)
  ) AS constraints
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND c.relname = ANY (ARRAY(SELECT DISTINCT head::name FROM spellings WHERE tail = ''))
  AND lower(n.nspname::text COLLATE "default") = ANY (ARRAY(SELECT DISTINCT lower(s) FROM unnest($2::text[]) s))
