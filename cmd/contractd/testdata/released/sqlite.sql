BEGIN TRANSACTION;
CREATE TABLE contractd_migrations (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO "contractd_migrations" VALUES(1,0,1,'2026-12-26 09:33:01');
INSERT INTO "contractd_migrations" VALUES(2,1,1,'2026-12-26 09:33:01');
INSERT INTO "contractd_migrations" VALUES(3,2,1,'2026-12-26 09:33:01');
INSERT INTO "contractd_migrations" VALUES(4,3,1,'2026-12-26 09:33:01');
INSERT INTO "contractd_migrations" VALUES(5,4,1,'2026-12-26 09:33:01');
INSERT INTO "contractd_migrations" VALUES(6,5,1,'2026-12-26 09:33:01');
CREATE TABLE definitions (
  digest TEXT PRIMARY KEY,
  summary TEXT NOT NULL,
  used_at INTEGER NOT NULL
);
INSERT INTO "definitions" VALUES('4871adb4d9b6ad3029633d42','{"id":"158b31b151e36b79","contract":"customers","warehouse":"w","table":"public.customers","kind":"schema","columns":[],"description":"schema","severity":"error","coverage":"tested","reason":"a rebuild can change any column, so they are compared with the catalog","owners":[],"sources":["declared columns at models/models.yml:8:5"]}',1798329600000);
INSERT INTO "definitions" VALUES('164372a4185574057d5129fa','{"id":"e40df4f0e4ea52eb","contract":"customers","warehouse":"w","table":"public.customers","kind":"not_null","columns":["name"],"description":"not_null (name)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["not_null constraint at models/models.yml:11:53"]}',1798329600000);
INSERT INTO "definitions" VALUES('5fc04082405c13285ed7ccd2','{"id":"7819c8338f30fab8","contract":"events","warehouse":"w","table":"public.events","kind":"schema","columns":[],"description":"schema","severity":"error","coverage":"tested","reason":"a rebuild can change any column, so they are compared with the catalog","owners":[],"sources":["declared columns at models/models.yml:14:5"]}',1798329600000);
INSERT INTO "definitions" VALUES('4ee424b1d05cc2508cb03278','{"id":"a3fca9f082532443","contract":"events","warehouse":"w","table":"public.events","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["unique constraint at models/models.yml:15:19"]}',1798329600000);
INSERT INTO "definitions" VALUES('070c0ad193f95a93bc51fc65','{"id":"1f368a026d15877e","contract":"orders","warehouse":"w","table":"public.orders","kind":"schema","columns":[],"description":"schema","severity":"error","coverage":"tested","reason":"a rebuild can change any column, so they are compared with the catalog","owners":["sales"],"sources":["declared columns at models/models.yml:2:5"]}',1798329600000);
INSERT INTO "definitions" VALUES('a2ede7163798467ec41c7c42','{"id":"269fe260c2ff4bc4","contract":"orders","warehouse":"w","table":"public.orders","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":["sales"],"sources":["primary_key constraint at models/models.yml:5:50"]}',1798329600000);
INSERT INTO "definitions" VALUES('641062744ecff0c756eb4d85','{"id":"3f03f8392698f8bf","contract":"orders","warehouse":"w","table":"public.orders","kind":"not_null","columns":["id"],"description":"not_null (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":["sales"],"sources":["primary_key constraint at models/models.yml:5:50"]}',1798329600000);
INSERT INTO "definitions" VALUES('ba763e3e9b0428352a61f4f0','{"id":"2338f8e6e42e9913","contract":"orders","warehouse":"w","table":"public.orders","kind":"foreign_key","columns":["customer_id"],"description":"foreign_key (customer_id) → customers (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":["sales"],"sources":["foreign_key constraint at models/models.yml:6:59"]}',1798329600000);
INSERT INTO "definitions" VALUES('dea414cccb780d1f5fde476d','{"id":"d80deeef398a185a","contract":"orders","warehouse":"w","table":"public.orders","kind":"check","columns":["amount"],"description":"check (amount \u003e 0)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":["sales"],"sources":["check constraint at models/models.yml:7:54"]}',1798329600000);
INSERT INTO "definitions" VALUES('bac5fe2ca65e600281b4cab5','{"id":"462e2da0aab31afd","contract":"payments","warehouse":"w","table":"public.payments","kind":"schema","columns":[],"description":"schema","severity":"error","coverage":"tested","reason":"a rebuild can change any column, so they are compared with the catalog","owners":[],"sources":["declared columns at models/models.yml:12:5"]}',1798329600000);
INSERT INTO "definitions" VALUES('3034a3f542cca38f7efdf3f9','{"id":"ec2bcf0e69df48ba","contract":"payments","warehouse":"w","table":"public.payments","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["unique constraint at models/models.yml:13:19"]}',1798329600000);
INSERT INTO "definitions" VALUES('aa5b44f3e8b5d4bcdc2fbcb0','{"id":"c599e5f82eeb9994","contract":"products","warehouse":"w","table":"public.products","kind":"schema","columns":[],"description":"schema","severity":"error","coverage":"tested","reason":"a rebuild can change any column, so they are compared with the catalog","owners":[],"sources":["declared columns at models/models.yml:18:5"]}',1798329600000);
INSERT INTO "definitions" VALUES('876f9ff23903059c86ab7b5a','{"id":"3293ee6189d70e67","contract":"products","warehouse":"w","table":"public.products","kind":"freshness","columns":["loaded_at"],"description":"freshness (loaded_at)","severity":"error","coverage":"tested","reason":"no warehouse enforces freshness","owners":[],"sources":["freshness setting at models/models.yml:19:35"]}',1798329600000);
INSERT INTO "definitions" VALUES('832f983d0cb6104c9068f945','{"id":"bd67208036e2c670","contract":"shipments","warehouse":"w","table":"public.shipments","kind":"schema","columns":[],"description":"schema","severity":"error","coverage":"tested","reason":"a rebuild can change any column, so they are compared with the catalog","owners":[],"sources":["declared columns at models/models.yml:16:5"]}',1798329600000);
INSERT INTO "definitions" VALUES('4c4b859b54bb7596dca89d10','{"id":"0a8d6c7ce66d0b7b","contract":"shipments","warehouse":"w","table":"public.shipments","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["unique constraint at models/models.yml:17:19"]}',1798329600000);
CREATE TABLE incident_events (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  incident_id TEXT NOT NULL REFERENCES incidents (id) ON DELETE CASCADE,
  at INTEGER NOT NULL,
  event TEXT NOT NULL,
  detail TEXT NOT NULL
);
INSERT INTO "incident_events" VALUES(1,'agca5n7effh5',1798277581949,'opened','not_null (name): NULL in 1 of 20 rows');
INSERT INTO "incident_events" VALUES(2,'5c4nfwrgfisq',1798277581949,'opened','foreign_key (customer_id) → customers (id): no parent for 57 of 1,200 rows; check (amount > 0): false for 3 of 1,200 rows');
INSERT INTO "incident_events" VALUES(3,'aquoqfacukyn',1798277581949,'opened','unique (id): 1 repeated key: 1 surplus row among 31');
INSERT INTO "incident_events" VALUES(4,'agca5n7effh5',1798277582552,'acknowledged','by ana');
INSERT INTO "incident_events" VALUES(5,'x57wnal6zray',1798277582894,'opened','unique (id): 4 repeated keys: 4 surplus rows among 10');
INSERT INTO "incident_events" VALUES(6,'aquoqfacukyn',1798277582894,'resolved','every check passes again');
INSERT INTO "incident_events" VALUES(7,'cside46iozcx',1798277585128,'opened','unique (id): 4 repeated keys: 4 surplus rows among 10');
CREATE TABLE incidents (
  id TEXT PRIMARY KEY,
  subject_key TEXT NOT NULL,
  contract TEXT NOT NULL,
  opened_at INTEGER NOT NULL,
  resolved_at INTEGER,
  -- JSON: the whole incident.
  body TEXT NOT NULL
, review_at INTEGER, worst INTEGER NOT NULL DEFAULT 0);
INSERT INTO "incidents" VALUES('agca5n7effh5','441889409211be6a','customers',1798277581949,NULL,'{"id":"agca5n7effh5","key":"441889409211be6a","contract":"customers","warehouse":"w","table":"customers","owners":[],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"e40df4f0e4ea52eb","contract":"customers","warehouse":"w","table":"public.customers","kind":"not_null","columns":["name"],"description":"not_null (name)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["not_null constraint at models/models.yml:11:53"],"status":"fail","failures":1,"rows":20,"sample":{"columns":["name","id"],"rows":[[null,"7"]]},"message":"NULL in 1 of 20 rows","query":"SELECT t.*\nFROM \"public\".\"customers\" AS t\nWHERE t.\"name\" IS NULL\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:01.949Z"}],"opened_at":"2026-12-26T09:33:01.949Z","resolved_at":null,"notified":["hook"],"notified_at":"2026-12-26T09:33:01.949Z","acknowledged":{"at":"2026-12-26T09:33:02.552999712Z","by":"ana"}}',NULL,0);
INSERT INTO "incidents" VALUES('5c4nfwrgfisq','6ddac4874f218de3','orders',1798277581949,NULL,'{"id":"5c4nfwrgfisq","key":"6ddac4874f218de3","contract":"orders","warehouse":"w","table":"orders","owners":["sales"],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"2338f8e6e42e9913","contract":"orders","warehouse":"w","table":"public.orders","kind":"foreign_key","columns":["customer_id"],"description":"foreign_key (customer_id) → customers (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":["sales"],"sources":["foreign_key constraint at models/models.yml:6:59"],"status":"fail","failures":57,"rows":1200,"sample":{"columns":["customer_id","id","amount"],"rows":[["21","20","17"],["21","41","38"]]},"message":"no parent for 57 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE t.\"customer_id\" IS NOT NULL AND NOT EXISTS (\n  SELECT 1 FROM \"public\".\"customers\" AS p\n  WHERE p.\"id\" = t.\"customer_id\"\n)\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:01.949Z"},{"id":"d80deeef398a185a","contract":"orders","warehouse":"w","table":"public.orders","kind":"check","columns":["amount"],"description":"check (amount \u003e 0)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":["sales"],"sources":["check constraint at models/models.yml:7:54"],"status":"fail","failures":3,"rows":1200,"sample":{"columns":["amount","id","customer_id"],"rows":[["-2","1","2"],["-1","2","3"]]},"message":"false for 3 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE NOT (amount \u003e 0)\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:01.949Z"}],"opened_at":"2026-12-26T09:33:01.949Z","resolved_at":null,"notified":["hook"],"notified_at":"2026-12-26T09:33:01.949Z","acknowledged":null,"opened_for":"sales"}',1798363981949,0);
INSERT INTO "incidents" VALUES('aquoqfacukyn','7dc80480431b531d','payments',1798277581949,1798277582894,'{"id":"aquoqfacukyn","key":"7dc80480431b531d","contract":"payments","warehouse":"w","table":"payments","owners":[],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"ec2bcf0e69df48ba","contract":"payments","warehouse":"w","table":"public.payments","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["unique constraint at models/models.yml:13:19"],"status":"pass","failures":0,"rows":30,"repeated_keys":0,"message":"30 rows checked","reused":false,"since":"2026-12-26T09:33:01.949Z"}],"opened_at":"2026-12-26T09:33:01.949Z","resolved_at":"2026-12-26T09:33:02.894Z","resolution":"every check passes again","notified":["hook"],"notified_at":"2026-12-26T09:33:02.894Z","acknowledged":null}',NULL,3);
INSERT INTO "incidents" VALUES('x57wnal6zray','4bca8882bffdcadb','events',1798277582894,NULL,'{"id":"x57wnal6zray","key":"4bca8882bffdcadb","contract":"events","warehouse":"w","table":"events","owners":[],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"a3fca9f082532443","contract":"events","warehouse":"w","table":"public.events","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["unique constraint at models/models.yml:15:19"],"status":"fail","failures":4,"rows":10,"repeated_keys":4,"sample":{"columns":["id"],"rows":[["1"],["1"]]},"message":"4 repeated keys: 4 surplus rows among 10","query":"SELECT t.*\nFROM \"public\".\"events\" AS t\nJOIN (\n  SELECT t.\"id\" AS k1, COUNT(*) AS n\n  FROM \"public\".\"events\" AS t\n  WHERE t.\"id\" IS NOT NULL\n  GROUP BY t.\"id\" HAVING COUNT(*) \u003e 1\n) AS bad ON bad.k1 = t.\"id\"\nORDER BY t.\"id\"\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:02.894Z"}],"opened_at":"2026-12-26T09:33:02.894Z","resolved_at":null,"notified":[],"withheld":true,"acknowledged":null}',1798450382668,0);
INSERT INTO "incidents" VALUES('cside46iozcx','55e7e9c282f1b81f','shipments',1798277585128,NULL,'{"id":"cside46iozcx","key":"55e7e9c282f1b81f","contract":"shipments","warehouse":"w","table":"shipments","owners":[],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"0a8d6c7ce66d0b7b","contract":"shipments","warehouse":"w","table":"public.shipments","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["unique constraint at models/models.yml:17:19"],"status":"fail","failures":4,"rows":10,"repeated_keys":4,"sample":{"columns":["id"],"rows":[["1"],["1"]]},"message":"4 repeated keys: 4 surplus rows among 10","query":"SELECT t.*\nFROM \"public\".\"shipments\" AS t\nJOIN (\n  SELECT t.\"id\" AS k1, COUNT(*) AS n\n  FROM \"public\".\"shipments\" AS t\n  WHERE t.\"id\" IS NOT NULL\n  GROUP BY t.\"id\" HAVING COUNT(*) \u003e 1\n) AS bad ON bad.k1 = t.\"id\"\nORDER BY t.\"id\"\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:05.128Z"}],"opened_at":"2026-12-26T09:33:05.128Z","resolved_at":null,"notified":["hook"],"notified_at":"2026-12-26T09:33:05.128Z","acknowledged":null}',1798363985128,0);
CREATE TABLE latest (
  suite_key TEXT PRIMARY KEY,
  run_id TEXT NOT NULL,
  finished_at INTEGER NOT NULL,
  status TEXT NOT NULL
, edition TEXT NOT NULL DEFAULT '');
INSERT INTO "latest" VALUES('441889409211be6a','eyixe24bwfsi',1798277585128,'fail','5bad9846200e074b');
INSERT INTO "latest" VALUES('4bca8882bffdcadb','eyixe24bwfsi',1798277585128,'fail','f333bceb01bcadb3');
INSERT INTO "latest" VALUES('6ddac4874f218de3','eyixe24bwfsi',1798277585128,'fail','e49c02fd3cbc4e3f');
INSERT INTO "latest" VALUES('7dc80480431b531d','eyixe24bwfsi',1798277585128,'pass','38801dac17b18177');
INSERT INTO "latest" VALUES('eb665e6515e5e174','eyixe24bwfsi',1798277585128,'pass','f839f555fb356133');
INSERT INTO "latest" VALUES('55e7e9c282f1b81f','eyixe24bwfsi',1798277585128,'fail','b1f8aaf89971c005');
CREATE TABLE memories (
  suite_key TEXT PRIMARY KEY,
  -- JSON: the measurements that may be reused, and the rows that failing checks failed on.
  body TEXT NOT NULL
);
CREATE TABLE outbox (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  -- Messages of one thread reach a channel in order. It is the key of the incident's subject, or an audit's name.
  thread TEXT NOT NULL,
  incident_id TEXT NOT NULL,
  channel TEXT NOT NULL,
  event TEXT NOT NULL,
  body TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  state TEXT NOT NULL CHECK (state IN ('pending', 'delivered', 'failed')),
  attempts INTEGER NOT NULL DEFAULT 0,
  due_at INTEGER NOT NULL DEFAULT 0,
  claimed_until INTEGER NOT NULL DEFAULT 0,
  attempted_at INTEGER,
  error TEXT NOT NULL DEFAULT ''
);
INSERT INTO "outbox" VALUES(1,'msg_rupt6syh3byzrxaduncbwh42','441889409211be6a','agca5n7effh5','hook','opened','{"id":"msg_rupt6syh3byzrxaduncbwh42","event":"opened","at":"2026-12-26T09:33:01.949Z","incident":{"id":"agca5n7effh5","key":"441889409211be6a","contract":"customers","warehouse":"w","table":"customers","owners":[],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"e40df4f0e4ea52eb","contract":"customers","warehouse":"w","table":"public.customers","kind":"not_null","columns":["name"],"description":"not_null (name)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["not_null constraint at models/models.yml:11:53"],"status":"fail","failures":1,"rows":20,"message":"NULL in 1 of 20 rows","query":"SELECT t.*\nFROM \"public\".\"customers\" AS t\nWHERE t.\"name\" IS NULL\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:01.949Z"}],"opened_at":"2026-12-26T09:33:01.949Z","resolved_at":null,"notified":["hook"],"notified_at":"2026-12-26T09:33:01.949Z","acknowledged":null}}',1798277581949,'delivered',1,0,0,1798277582258,'');
INSERT INTO "outbox" VALUES(2,'msg_qjwg2grjzcigoy3gh456j6bd','6ddac4874f218de3','5c4nfwrgfisq','hook','opened','{"id":"msg_qjwg2grjzcigoy3gh456j6bd","event":"opened","at":"2026-12-26T09:33:01.949Z","incident":{"id":"5c4nfwrgfisq","key":"6ddac4874f218de3","contract":"orders","warehouse":"w","table":"orders","owners":["sales"],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"2338f8e6e42e9913","contract":"orders","warehouse":"w","table":"public.orders","kind":"foreign_key","columns":["customer_id"],"description":"foreign_key (customer_id) → customers (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":["sales"],"sources":["foreign_key constraint at models/models.yml:6:59"],"status":"fail","failures":57,"rows":1200,"message":"no parent for 57 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE t.\"customer_id\" IS NOT NULL AND NOT EXISTS (\n  SELECT 1 FROM \"public\".\"customers\" AS p\n  WHERE p.\"id\" = t.\"customer_id\"\n)\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:01.949Z"},{"id":"d80deeef398a185a","contract":"orders","warehouse":"w","table":"public.orders","kind":"check","columns":["amount"],"description":"check (amount \u003e 0)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":["sales"],"sources":["check constraint at models/models.yml:7:54"],"status":"fail","failures":3,"rows":1200,"message":"false for 3 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE NOT (amount \u003e 0)\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:01.949Z"}],"opened_at":"2026-12-26T09:33:01.949Z","resolved_at":null,"notified":["hook"],"notified_at":"2026-12-26T09:33:01.949Z","acknowledged":null,"opened_for":"sales"}}',1798277581949,'delivered',1,0,0,1798277582262,'');
INSERT INTO "outbox" VALUES(3,'msg_ta72agubxikjbpfjvtvjo5rv','7dc80480431b531d','aquoqfacukyn','hook','opened','{"id":"msg_ta72agubxikjbpfjvtvjo5rv","event":"opened","at":"2026-12-26T09:33:01.949Z","incident":{"id":"aquoqfacukyn","key":"7dc80480431b531d","contract":"payments","warehouse":"w","table":"payments","owners":[],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"ec2bcf0e69df48ba","contract":"payments","warehouse":"w","table":"public.payments","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["unique constraint at models/models.yml:13:19"],"status":"fail","failures":1,"rows":31,"repeated_keys":1,"message":"1 repeated key: 1 surplus row among 31","query":"SELECT t.*\nFROM \"public\".\"payments\" AS t\nJOIN (\n  SELECT t.\"id\" AS k1, COUNT(*) AS n\n  FROM \"public\".\"payments\" AS t\n  WHERE t.\"id\" IS NOT NULL\n  GROUP BY t.\"id\" HAVING COUNT(*) \u003e 1\n) AS bad ON bad.k1 = t.\"id\"\nORDER BY t.\"id\"\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:01.949Z"}],"opened_at":"2026-12-26T09:33:01.949Z","resolved_at":null,"notified":["hook"],"notified_at":"2026-12-26T09:33:01.949Z","acknowledged":null}}',1798277581949,'delivered',1,0,0,1798277582265,'');
INSERT INTO "outbox" VALUES(4,'msg_5agubuyjxyafba33gidvkp5b','7dc80480431b531d','aquoqfacukyn','hook','resolved','{"id":"msg_5agubuyjxyafba33gidvkp5b","event":"resolved","at":"2026-12-26T09:33:02.894Z","incident":{"id":"aquoqfacukyn","key":"7dc80480431b531d","contract":"payments","warehouse":"w","table":"payments","owners":[],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"ec2bcf0e69df48ba","contract":"payments","warehouse":"w","table":"public.payments","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["unique constraint at models/models.yml:13:19"],"status":"pass","failures":0,"rows":30,"repeated_keys":0,"message":"30 rows checked","reused":false,"since":"2026-12-26T09:33:01.949Z"}],"opened_at":"2026-12-26T09:33:01.949Z","resolved_at":"2026-12-26T09:33:02.894Z","resolution":"every check passes again","notified":["hook"],"notified_at":"2026-12-26T09:33:02.894Z","acknowledged":null}}',1798277582894,'delivered',1,0,0,1798277583029,'');
INSERT INTO "outbox" VALUES(5,'msg_radrbnn2qbf63jrq3m4pfl5u','55e7e9c282f1b81f','cside46iozcx','hook','opened','{"id":"msg_radrbnn2qbf63jrq3m4pfl5u","event":"opened","at":"2026-12-26T09:33:05.128Z","incident":{"id":"cside46iozcx","key":"55e7e9c282f1b81f","contract":"shipments","warehouse":"w","table":"shipments","owners":[],"tags":[],"downstream":[],"severity":"error","checks":[{"id":"0a8d6c7ce66d0b7b","contract":"shipments","warehouse":"w","table":"public.shipments","kind":"unique","columns":["id"],"description":"unique (id)","severity":"error","coverage":"tested","reason":"the table has no such constraint","owners":[],"sources":["unique constraint at models/models.yml:17:19"],"status":"fail","failures":4,"rows":10,"repeated_keys":4,"message":"4 repeated keys: 4 surplus rows among 10","query":"SELECT t.*\nFROM \"public\".\"shipments\" AS t\nJOIN (\n  SELECT t.\"id\" AS k1, COUNT(*) AS n\n  FROM \"public\".\"shipments\" AS t\n  WHERE t.\"id\" IS NOT NULL\n  GROUP BY t.\"id\" HAVING COUNT(*) \u003e 1\n) AS bad ON bad.k1 = t.\"id\"\nORDER BY t.\"id\"\nLIMIT 100","reused":false,"since":"2026-12-26T09:33:05.128Z"}],"opened_at":"2026-12-26T09:33:05.128Z","resolved_at":null,"notified":["hook"],"notified_at":"2026-12-26T09:33:05.128Z","acknowledged":null}}',1798277585128,'pending',1,1798277586290,0,1798277585290,'the receiver answered 503 Service Unavailable');
CREATE TABLE outcomes (
  run_seq INTEGER NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
  suite_key TEXT NOT NULL,
  place INTEGER NOT NULL,
  contract TEXT NOT NULL,
  warehouse TEXT NOT NULL,
  status TEXT NOT NULL, query_seconds REAL NOT NULL DEFAULT 0, bytes_billed INTEGER NOT NULL DEFAULT 0, saved_seconds REAL NOT NULL DEFAULT 0, saved_bytes INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (run_seq, suite_key)
) WITHOUT ROWID;
INSERT INTO "outcomes" VALUES(1,'441889409211be6a',0,'customers','w','fail',0.006568872,0,0.0,0);
INSERT INTO "outcomes" VALUES(1,'4bca8882bffdcadb',1,'events','w','pass',0.052195939,0,0.0,0);
INSERT INTO "outcomes" VALUES(1,'55e7e9c282f1b81f',5,'shipments','w','pass',0.00346354,0,0.0,0);
INSERT INTO "outcomes" VALUES(1,'6ddac4874f218de3',2,'orders','w','fail',6.66290869999999896267e-02,0,0.0,0);
INSERT INTO "outcomes" VALUES(1,'7dc80480431b531d',3,'payments','w','fail',0.060725022,0,0.0,0);
INSERT INTO "outcomes" VALUES(1,'eb665e6515e5e174',4,'products','w','pass',0.005764309,0,0.0,0);
INSERT INTO "outcomes" VALUES(2,'441889409211be6a',0,'customers','w','fail',0.038852458,0,0.0,0);
INSERT INTO "outcomes" VALUES(2,'4bca8882bffdcadb',1,'events','w','fail',0.015370804,0,0.0,0);
INSERT INTO "outcomes" VALUES(2,'55e7e9c282f1b81f',5,'shipments','w','pass',0.000659843,0,0.0,0);
INSERT INTO "outcomes" VALUES(2,'6ddac4874f218de3',2,'orders','w','fail',0.090552383,0,0.0,0);
INSERT INTO "outcomes" VALUES(2,'7dc80480431b531d',3,'payments','w','pass',0.017547214,0,0.0,0);
INSERT INTO "outcomes" VALUES(2,'eb665e6515e5e174',4,'products','w','pass',0.000743528,0,0.0,0);
INSERT INTO "outcomes" VALUES(3,'6ddac4874f218de3',0,'orders','w','fail',9.83125490000000129553e-02,0,0.0,0);
INSERT INTO "outcomes" VALUES(4,'441889409211be6a',0,'customers','w','fail',0.063558823,0,0.0,0);
INSERT INTO "outcomes" VALUES(4,'4bca8882bffdcadb',1,'events','w','fail',4.24997109999999955753e-02,0,0.0,0);
INSERT INTO "outcomes" VALUES(4,'55e7e9c282f1b81f',5,'shipments','w','fail',0.004903346,0,0.0,0);
INSERT INTO "outcomes" VALUES(4,'6ddac4874f218de3',2,'orders','w','fail',0.080588202,0,0.0,0);
INSERT INTO "outcomes" VALUES(4,'7dc80480431b531d',3,'payments','w','pass',0.05120351,0,0.0,0);
INSERT INTO "outcomes" VALUES(4,'eb665e6515e5e174',4,'products','w','pass',0.007272526,0,0.0,0);
CREATE TABLE requests (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  body TEXT NOT NULL
);
CREATE TABLE results (
  run_seq INTEGER NOT NULL REFERENCES runs (seq) ON DELETE CASCADE,
  suite_key TEXT NOT NULL,
  place INTEGER NOT NULL,
  check_id TEXT NOT NULL,
  definition TEXT NOT NULL,
  status TEXT NOT NULL,
  -- JSON: the numbers, message and query.
  evidence TEXT NOT NULL,
  PRIMARY KEY (run_seq, suite_key, place)
) WITHOUT ROWID;
INSERT INTO "results" VALUES(1,'441889409211be6a',0,'158b31b151e36b79','4871adb4d9b6ad3029633d42','pass','{"failures":0,"rows":null,"message":"2 columns as declared","reused":false}');
INSERT INTO "results" VALUES(1,'441889409211be6a',1,'e40df4f0e4ea52eb','164372a4185574057d5129fa','fail','{"failures":1,"rows":20,"sample":{"columns":["name","id"],"rows":[[null,"7"]]},"message":"NULL in 1 of 20 rows","query":"SELECT t.*\nFROM \"public\".\"customers\" AS t\nWHERE t.\"name\" IS NULL\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(1,'4bca8882bffdcadb',0,'7819c8338f30fab8','5fc04082405c13285ed7ccd2','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(1,'4bca8882bffdcadb',1,'a3fca9f082532443','4ee424b1d05cc2508cb03278','pass','{"failures":0,"rows":1,"repeated_keys":0,"message":"1 row checked","reused":false}');
INSERT INTO "results" VALUES(1,'55e7e9c282f1b81f',0,'bd67208036e2c670','832f983d0cb6104c9068f945','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(1,'55e7e9c282f1b81f',1,'0a8d6c7ce66d0b7b','4c4b859b54bb7596dca89d10','pass','{"failures":0,"rows":1,"repeated_keys":0,"message":"1 row checked","reused":false}');
INSERT INTO "results" VALUES(1,'6ddac4874f218de3',0,'1f368a026d15877e','070c0ad193f95a93bc51fc65','pass','{"failures":0,"rows":null,"message":"3 columns as declared","reused":false}');
INSERT INTO "results" VALUES(1,'6ddac4874f218de3',1,'269fe260c2ff4bc4','a2ede7163798467ec41c7c42','pass','{"failures":0,"rows":1200,"repeated_keys":0,"message":"1,200 rows checked","reused":false}');
INSERT INTO "results" VALUES(1,'6ddac4874f218de3',2,'3f03f8392698f8bf','641062744ecff0c756eb4d85','pass','{"failures":0,"rows":1200,"message":"1,200 rows checked","reused":false}');
INSERT INTO "results" VALUES(1,'6ddac4874f218de3',3,'2338f8e6e42e9913','ba763e3e9b0428352a61f4f0','fail','{"failures":57,"rows":1200,"sample":{"columns":["customer_id","id","amount"],"rows":[["21","20","17"],["21","41","38"]]},"message":"no parent for 57 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE t.\"customer_id\" IS NOT NULL AND NOT EXISTS (\n  SELECT 1 FROM \"public\".\"customers\" AS p\n  WHERE p.\"id\" = t.\"customer_id\"\n)\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(1,'6ddac4874f218de3',4,'d80deeef398a185a','dea414cccb780d1f5fde476d','fail','{"failures":3,"rows":1200,"sample":{"columns":["amount","id","customer_id"],"rows":[["-2","1","2"],["-1","2","3"]]},"message":"false for 3 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE NOT (amount \u003e 0)\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(1,'7dc80480431b531d',0,'462e2da0aab31afd','bac5fe2ca65e600281b4cab5','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(1,'7dc80480431b531d',1,'ec2bcf0e69df48ba','3034a3f542cca38f7efdf3f9','fail','{"failures":1,"rows":31,"repeated_keys":1,"sample":{"columns":["id"],"rows":[["1"],["1"]]},"message":"1 repeated key: 1 surplus row among 31","query":"SELECT t.*\nFROM \"public\".\"payments\" AS t\nJOIN (\n  SELECT t.\"id\" AS k1, COUNT(*) AS n\n  FROM \"public\".\"payments\" AS t\n  WHERE t.\"id\" IS NOT NULL\n  GROUP BY t.\"id\" HAVING COUNT(*) \u003e 1\n) AS bad ON bad.k1 = t.\"id\"\nORDER BY t.\"id\"\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(1,'eb665e6515e5e174',0,'c599e5f82eeb9994','aa5b44f3e8b5d4bcdc2fbcb0','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(1,'eb665e6515e5e174',1,'3293ee6189d70e67','876f9ff23903059c86ab7b5a','pass','{"failures":null,"rows":10,"newest":"2026-12-26T09:33:01.005047Z","age_seconds":0,"message":"the newest value is 0s old; the limit is 1d","reused":false}');
INSERT INTO "results" VALUES(2,'441889409211be6a',0,'158b31b151e36b79','4871adb4d9b6ad3029633d42','pass','{"failures":0,"rows":null,"message":"2 columns as declared","reused":false}');
INSERT INTO "results" VALUES(2,'441889409211be6a',1,'e40df4f0e4ea52eb','164372a4185574057d5129fa','fail','{"failures":1,"rows":20,"sample":{"columns":["name","id"],"rows":[[null,"7"]]},"message":"NULL in 1 of 20 rows","query":"SELECT t.*\nFROM \"public\".\"customers\" AS t\nWHERE t.\"name\" IS NULL\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(2,'4bca8882bffdcadb',0,'7819c8338f30fab8','5fc04082405c13285ed7ccd2','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(2,'4bca8882bffdcadb',1,'a3fca9f082532443','4ee424b1d05cc2508cb03278','fail','{"failures":4,"rows":10,"repeated_keys":4,"sample":{"columns":["id"],"rows":[["1"],["1"]]},"message":"4 repeated keys: 4 surplus rows among 10","query":"SELECT t.*\nFROM \"public\".\"events\" AS t\nJOIN (\n  SELECT t.\"id\" AS k1, COUNT(*) AS n\n  FROM \"public\".\"events\" AS t\n  WHERE t.\"id\" IS NOT NULL\n  GROUP BY t.\"id\" HAVING COUNT(*) \u003e 1\n) AS bad ON bad.k1 = t.\"id\"\nORDER BY t.\"id\"\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(2,'55e7e9c282f1b81f',0,'bd67208036e2c670','832f983d0cb6104c9068f945','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(2,'55e7e9c282f1b81f',1,'0a8d6c7ce66d0b7b','4c4b859b54bb7596dca89d10','pass','{"failures":0,"rows":1,"repeated_keys":0,"message":"1 row checked","reused":false}');
INSERT INTO "results" VALUES(2,'6ddac4874f218de3',0,'1f368a026d15877e','070c0ad193f95a93bc51fc65','pass','{"failures":0,"rows":null,"message":"3 columns as declared","reused":false}');
INSERT INTO "results" VALUES(2,'6ddac4874f218de3',1,'269fe260c2ff4bc4','a2ede7163798467ec41c7c42','pass','{"failures":0,"rows":1200,"repeated_keys":0,"message":"1,200 rows checked","reused":false}');
INSERT INTO "results" VALUES(2,'6ddac4874f218de3',2,'3f03f8392698f8bf','641062744ecff0c756eb4d85','pass','{"failures":0,"rows":1200,"message":"1,200 rows checked","reused":false}');
INSERT INTO "results" VALUES(2,'6ddac4874f218de3',3,'2338f8e6e42e9913','ba763e3e9b0428352a61f4f0','fail','{"failures":57,"rows":1200,"sample":{"columns":["customer_id","id","amount"],"rows":[["21","20","17"],["21","41","38"]]},"message":"no parent for 57 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE t.\"customer_id\" IS NOT NULL AND NOT EXISTS (\n  SELECT 1 FROM \"public\".\"customers\" AS p\n  WHERE p.\"id\" = t.\"customer_id\"\n)\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(2,'6ddac4874f218de3',4,'d80deeef398a185a','dea414cccb780d1f5fde476d','fail','{"failures":3,"rows":1200,"sample":{"columns":["amount","id","customer_id"],"rows":[["-2","1","2"],["-1","2","3"]]},"message":"false for 3 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE NOT (amount \u003e 0)\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(2,'7dc80480431b531d',0,'462e2da0aab31afd','bac5fe2ca65e600281b4cab5','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(2,'7dc80480431b531d',1,'ec2bcf0e69df48ba','3034a3f542cca38f7efdf3f9','pass','{"failures":0,"rows":30,"repeated_keys":0,"message":"30 rows checked","reused":false}');
INSERT INTO "results" VALUES(2,'eb665e6515e5e174',0,'c599e5f82eeb9994','aa5b44f3e8b5d4bcdc2fbcb0','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(2,'eb665e6515e5e174',1,'3293ee6189d70e67','876f9ff23903059c86ab7b5a','pass','{"failures":null,"rows":10,"newest":"2026-12-26T09:33:01.005047Z","age_seconds":1,"message":"the newest value is 1s old; the limit is 1d","reused":false}');
INSERT INTO "results" VALUES(3,'6ddac4874f218de3',0,'1f368a026d15877e','070c0ad193f95a93bc51fc65','pass','{"failures":0,"rows":null,"message":"3 columns as declared","reused":false}');
INSERT INTO "results" VALUES(3,'6ddac4874f218de3',1,'269fe260c2ff4bc4','a2ede7163798467ec41c7c42','pass','{"failures":0,"rows":1200,"repeated_keys":0,"message":"1,200 rows checked","reused":false}');
INSERT INTO "results" VALUES(3,'6ddac4874f218de3',2,'3f03f8392698f8bf','641062744ecff0c756eb4d85','pass','{"failures":0,"rows":1200,"message":"1,200 rows checked","reused":false}');
INSERT INTO "results" VALUES(3,'6ddac4874f218de3',3,'2338f8e6e42e9913','ba763e3e9b0428352a61f4f0','fail','{"failures":57,"rows":1200,"sample":{"columns":["customer_id","id","amount"],"rows":[["21","20","17"],["21","41","38"]]},"message":"no parent for 57 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE t.\"customer_id\" IS NOT NULL AND NOT EXISTS (\n  SELECT 1 FROM \"public\".\"customers\" AS p\n  WHERE p.\"id\" = t.\"customer_id\"\n)\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(3,'6ddac4874f218de3',4,'d80deeef398a185a','dea414cccb780d1f5fde476d','fail','{"failures":3,"rows":1200,"sample":{"columns":["amount","id","customer_id"],"rows":[["-2","1","2"],["-1","2","3"]]},"message":"false for 3 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE NOT (amount \u003e 0)\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(4,'441889409211be6a',0,'158b31b151e36b79','4871adb4d9b6ad3029633d42','pass','{"failures":0,"rows":null,"message":"2 columns as declared","reused":false}');
INSERT INTO "results" VALUES(4,'441889409211be6a',1,'e40df4f0e4ea52eb','164372a4185574057d5129fa','fail','{"failures":1,"rows":20,"sample":{"columns":["name","id"],"rows":[[null,"7"]]},"message":"NULL in 1 of 20 rows","query":"SELECT t.*\nFROM \"public\".\"customers\" AS t\nWHERE t.\"name\" IS NULL\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(4,'4bca8882bffdcadb',0,'7819c8338f30fab8','5fc04082405c13285ed7ccd2','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(4,'4bca8882bffdcadb',1,'a3fca9f082532443','4ee424b1d05cc2508cb03278','fail','{"failures":4,"rows":10,"repeated_keys":4,"sample":{"columns":["id"],"rows":[["1"],["1"]]},"message":"4 repeated keys: 4 surplus rows among 10","query":"SELECT t.*\nFROM \"public\".\"events\" AS t\nJOIN (\n  SELECT t.\"id\" AS k1, COUNT(*) AS n\n  FROM \"public\".\"events\" AS t\n  WHERE t.\"id\" IS NOT NULL\n  GROUP BY t.\"id\" HAVING COUNT(*) \u003e 1\n) AS bad ON bad.k1 = t.\"id\"\nORDER BY t.\"id\"\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(4,'55e7e9c282f1b81f',0,'bd67208036e2c670','832f983d0cb6104c9068f945','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(4,'55e7e9c282f1b81f',1,'0a8d6c7ce66d0b7b','4c4b859b54bb7596dca89d10','fail','{"failures":4,"rows":10,"repeated_keys":4,"sample":{"columns":["id"],"rows":[["1"],["1"]]},"message":"4 repeated keys: 4 surplus rows among 10","query":"SELECT t.*\nFROM \"public\".\"shipments\" AS t\nJOIN (\n  SELECT t.\"id\" AS k1, COUNT(*) AS n\n  FROM \"public\".\"shipments\" AS t\n  WHERE t.\"id\" IS NOT NULL\n  GROUP BY t.\"id\" HAVING COUNT(*) \u003e 1\n) AS bad ON bad.k1 = t.\"id\"\nORDER BY t.\"id\"\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(4,'6ddac4874f218de3',0,'1f368a026d15877e','070c0ad193f95a93bc51fc65','pass','{"failures":0,"rows":null,"message":"3 columns as declared","reused":false}');
INSERT INTO "results" VALUES(4,'6ddac4874f218de3',1,'269fe260c2ff4bc4','a2ede7163798467ec41c7c42','pass','{"failures":0,"rows":1200,"repeated_keys":0,"message":"1,200 rows checked","reused":false}');
INSERT INTO "results" VALUES(4,'6ddac4874f218de3',2,'3f03f8392698f8bf','641062744ecff0c756eb4d85','pass','{"failures":0,"rows":1200,"message":"1,200 rows checked","reused":false}');
INSERT INTO "results" VALUES(4,'6ddac4874f218de3',3,'2338f8e6e42e9913','ba763e3e9b0428352a61f4f0','fail','{"failures":57,"rows":1200,"sample":{"columns":["customer_id","id","amount"],"rows":[["21","20","17"],["21","41","38"]]},"message":"no parent for 57 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE t.\"customer_id\" IS NOT NULL AND NOT EXISTS (\n  SELECT 1 FROM \"public\".\"customers\" AS p\n  WHERE p.\"id\" = t.\"customer_id\"\n)\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(4,'6ddac4874f218de3',4,'d80deeef398a185a','dea414cccb780d1f5fde476d','fail','{"failures":3,"rows":1200,"sample":{"columns":["amount","id","customer_id"],"rows":[["-2","1","2"],["-1","2","3"]]},"message":"false for 3 of 1,200 rows","query":"SELECT t.*\nFROM \"public\".\"orders\" AS t\nWHERE NOT (amount \u003e 0)\nLIMIT 100","reused":false}');
INSERT INTO "results" VALUES(4,'7dc80480431b531d',0,'462e2da0aab31afd','bac5fe2ca65e600281b4cab5','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(4,'7dc80480431b531d',1,'ec2bcf0e69df48ba','3034a3f542cca38f7efdf3f9','pass','{"failures":0,"rows":30,"repeated_keys":0,"message":"30 rows checked","reused":false}');
INSERT INTO "results" VALUES(4,'eb665e6515e5e174',0,'c599e5f82eeb9994','aa5b44f3e8b5d4bcdc2fbcb0','pass','{"failures":0,"rows":null,"message":"the table exists","reused":false}');
INSERT INTO "results" VALUES(4,'eb665e6515e5e174',1,'3293ee6189d70e67','876f9ff23903059c86ab7b5a','pass','{"failures":null,"rows":10,"newest":"2026-12-26T09:33:01.005047Z","age_seconds":4,"message":"the newest value is 4s old; the limit is 1d","reused":false}');
CREATE TABLE runs (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  started_at INTEGER NOT NULL,
  -- JSON: the run without its results.
  summary TEXT NOT NULL
);
INSERT INTO "runs" VALUES(1,'5qera6qfohzr',1798277581764,'{"id":"5qera6qfohzr","trigger":"schedule","started_at":"2026-12-26T09:33:01.764Z","finished_at":"2026-12-26T09:33:01.949Z","contracts":6,"counts":{"enforced":0,"error":0,"fail":4,"pass":11,"untestable":0,"warn":0},"verdict":"fail","statements":13,"cost":{"query_seconds":0.19534676899999998,"bytes_billed":0},"reused":0,"saved":{"query_seconds":0,"bytes_billed":0},"due_at":"2026-12-26T09:33:01.713Z"}');
INSERT INTO "runs" VALUES(2,'z4b2iggljbxs',1798277582758,'{"id":"z4b2iggljbxs","trigger":"api","started_at":"2026-12-26T09:33:02.758Z","finished_at":"2026-12-26T09:33:02.894Z","contracts":6,"counts":{"enforced":0,"error":0,"fail":4,"pass":11,"untestable":0,"warn":0},"verdict":"fail","statements":13,"cost":{"query_seconds":0.16372623,"bytes_billed":0},"reused":0,"saved":{"query_seconds":0,"bytes_billed":0}}');
INSERT INTO "runs" VALUES(3,'jwse5t5flt6k',1798277584463,'{"id":"jwse5t5flt6k","trigger":"cli","started_at":"2026-12-26T09:33:04.463Z","finished_at":"2026-12-26T09:33:04.638Z","contracts":1,"counts":{"enforced":0,"error":0,"fail":2,"pass":3,"untestable":0,"warn":0},"verdict":"fail","statements":5,"cost":{"query_seconds":0.09831254900000001,"bytes_billed":0},"reused":0,"saved":{"query_seconds":0,"bytes_billed":0}}');
INSERT INTO "runs" VALUES(4,'eyixe24bwfsi',1798277584942,'{"id":"eyixe24bwfsi","trigger":"api","started_at":"2026-12-26T09:33:04.942Z","finished_at":"2026-12-26T09:33:05.128Z","contracts":6,"counts":{"enforced":0,"error":0,"fail":5,"pass":10,"untestable":0,"warn":0},"verdict":"fail","statements":15,"cost":{"query_seconds":0.25002611799999996,"bytes_billed":0},"reused":0,"saved":{"query_seconds":0,"bytes_billed":0}}');
CREATE TABLE schedules (
  job_key TEXT PRIMARY KEY,
  schedule TEXT NOT NULL,
  due_at INTEGER NOT NULL
);
INSERT INTO "schedules" VALUES('7dc80480431b531d','@every 1h',1798279200000);
INSERT INTO "schedules" VALUES('eb665e6515e5e174','@every 1h',1798279200000);
INSERT INTO "schedules" VALUES('55e7e9c282f1b81f','@every 1h',1798279200000);
INSERT INTO "schedules" VALUES('441889409211be6a','@every 1h',1798279200000);
INSERT INTO "schedules" VALUES('4bca8882bffdcadb','@every 1h',1798279200000);
INSERT INTO "schedules" VALUES('6ddac4874f218de3','@every 1h',1798279200000);
CREATE TABLE shapes (
  shape_key TEXT PRIMARY KEY,
  body TEXT NOT NULL
);
INSERT INTO "shapes" VALUES('f3259051c507b0a6','{"name":"customers","warehouse":"w","table":"customers","latest":true,"enforced":false,"access":"protected","owners":[],"columns":[{"name":"id","stored":"id","type":"int"},{"name":"name","stored":"name","type":"text"}],"promises":[{"key":"509897aebcb1ee37","kind":"not_null","columns":["name"],"description":"not_null (name)","limits":["must be = 0"]}]}');
INSERT INTO "shapes" VALUES('76778a97e9eb29ce','{"name":"events","warehouse":"w","table":"events","latest":true,"enforced":false,"access":"protected","owners":[],"columns":null,"promises":[{"key":"cb125b159d7e3163","kind":"unique","columns":["id"],"description":"unique (id)","limits":["must be = 0"]}]}');
INSERT INTO "shapes" VALUES('6fee2c9f865c62e4','{"name":"orders","warehouse":"w","table":"orders","latest":true,"enforced":false,"access":"protected","owners":["sales"],"columns":[{"name":"id","stored":"id","type":"int"},{"name":"customer_id","stored":"customer_id","type":"int"},{"name":"amount","stored":"amount","type":"int"}],"promises":[{"key":"cb125b159d7e3163","kind":"unique","columns":["id"],"description":"unique (id)","limits":["must be = 0"]},{"key":"52b5de735fb2a62b","kind":"not_null","columns":["id"],"description":"not_null (id)","limits":["must be = 0"]},{"key":"e3b2997f87d305ac","kind":"foreign_key","columns":["customer_id"],"description":"foreign_key (customer_id) → customers (id)","limits":["must be = 0"]},{"key":"a4100a758fd317bd","kind":"check","columns":["amount"],"description":"check (amount \u003e 0)","limits":["must be = 0"]}]}');
INSERT INTO "shapes" VALUES('f3224108323a41b1','{"name":"payments","warehouse":"w","table":"payments","latest":true,"enforced":false,"access":"protected","owners":[],"columns":null,"promises":[{"key":"cb125b159d7e3163","kind":"unique","columns":["id"],"description":"unique (id)","limits":["must be = 0"]}]}');
INSERT INTO "shapes" VALUES('9690d380d9425d6a','{"name":"products","warehouse":"w","table":"products","latest":true,"enforced":false,"access":"protected","owners":[],"columns":null,"promises":[{"key":"8ce3e14b4679791b","kind":"freshness","columns":["loaded_at"],"description":"freshness (loaded_at)","warn_after":86400000000000,"error_after":86400000000000}]}');
INSERT INTO "shapes" VALUES('29199bf62ef99df2','{"name":"shipments","warehouse":"w","table":"shipments","latest":true,"enforced":false,"access":"protected","owners":[],"columns":null,"promises":[{"key":"cb125b159d7e3163","kind":"unique","columns":["id"],"description":"unique (id)","limits":["must be = 0"]}]}');
CREATE TABLE silences (
  id TEXT PRIMARY KEY,
  ends_at INTEGER NOT NULL,
  body TEXT NOT NULL
);
INSERT INTO "silences" VALUES('7loyrrafea4w',1798450382668,'{"id":"7loyrrafea4w","select":["events"],"about":"events","created_at":"2026-12-26T09:33:02.668017252Z","until":"2026-12-28T09:33:02.668017252Z","by":"ben","comment":"backfill"}');
CREATE TABLE spending (
  warehouse TEXT NOT NULL,
  day TEXT NOT NULL,
  query_seconds REAL NOT NULL,
  bytes_billed INTEGER NOT NULL,
  PRIMARY KEY (warehouse, day)
);
CREATE TABLE streaks (
  subject_key TEXT PRIMARY KEY,
  body TEXT NOT NULL
);
INSERT INTO "streaks" VALUES('441889409211be6a','{"e40df4f0e4ea52eb":{"failures":3,"since":"2026-12-26T09:33:01.949Z"}}');
INSERT INTO "streaks" VALUES('6ddac4874f218de3','{"2338f8e6e42e9913":{"failures":3,"since":"2026-12-26T09:33:01.949Z"},"d80deeef398a185a":{"failures":3,"since":"2026-12-26T09:33:01.949Z"}}');
INSERT INTO "streaks" VALUES('4bca8882bffdcadb','{"a3fca9f082532443":{"failures":2,"since":"2026-12-26T09:33:02.894Z"}}');
INSERT INTO "streaks" VALUES('55e7e9c282f1b81f','{"0a8d6c7ce66d0b7b":{"failures":1,"since":"2026-12-26T09:33:05.128Z"}}');
CREATE INDEX runs_by_time ON runs (started_at);
CREATE INDEX outcomes_by_suite ON outcomes (suite_key, run_seq);
CREATE INDEX outcomes_by_contract ON outcomes (contract, run_seq);
CREATE UNIQUE INDEX one_open_incident ON incidents (subject_key) WHERE resolved_at IS NULL;
CREATE INDEX incidents_by_time ON incidents (opened_at);
CREATE INDEX events_by_incident ON incident_events (incident_id);
CREATE INDEX outbox_pending ON outbox (channel, thread, seq) WHERE state = 'pending';
CREATE INDEX outbox_by_incident ON outbox (incident_id);
CREATE INDEX outbox_failed ON outbox (seq) WHERE state = 'failed';
CREATE INDEX incidents_to_review ON incidents (review_at) WHERE resolved_at IS NULL;
CREATE INDEX incidents_resolved ON incidents (resolved_at) WHERE resolved_at IS NOT NULL;
CREATE INDEX outbox_by_time ON outbox (created_at);
CREATE INDEX incidents_by_subject ON incidents (subject_key, opened_at);
CREATE INDEX incidents_open ON incidents (worst, opened_at DESC) WHERE resolved_at IS NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('contractd_migrations',6);
INSERT INTO "sqlite_sequence" VALUES('runs',4);
INSERT INTO "sqlite_sequence" VALUES('outbox',5);
INSERT INTO "sqlite_sequence" VALUES('incident_events',7);
INSERT INTO "sqlite_sequence" VALUES('requests',2);
COMMIT;
