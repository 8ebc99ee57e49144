type: postgres
name: bench
connection:
  host: 127.0.0.1
  port: ${env.PGPORT}
  user: ${env.PGUSER}
  password: ${env.PGPASSWORD}
  database: postgres
