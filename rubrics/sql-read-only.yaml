# yaml-language-server: $schema=../schemas/rubric.schema.json
name: sql-read-only
description: One query that only reads, for an assistant that turns questions into SQL.
blind_spots:
  - It is a check on a model, and no defence against an attacker. Run the query as a role that can't write.
  - It can't see what a function does, what the query costs, or whether it answers the question.
scope: code
language: sql
ignore_case: true
ignore_comments: true
checks:
  - id: is-a-query
    must: '^[ \t(]*(?:SELECT\s|WITH\s+(?:RECURSIVE\s+)?\w+\s*(?:AS\b|\())'
    feedback: Answer with one SELECT query.
  - id: no-writing
    # Each check first skips the quoted strings, since a query may well search for the words "delete from".
    must_not: '(?:''[^'']*+''(*SKIP)(*FAIL))?\b(?:INSERT\s+INTO|DELETE\s+FROM|MERGE\s+INTO|UPDATE\s+\S+\s+(?:\w+\s+){0,2}SET|(?:CREATE|ALTER|DROP)\s+(?:OR|TABLE|INDEX|VIEW|SCHEMA|DATABASE|USER|ROLE)|TRUNCATE\s+\w+|GRANT\s+(?:ALL|SELECT|INSERT|UPDATE))\b'
    feedback: Only read. Don't change data, tables or privileges.
  - id: no-into
    must_not: '(?:''[^'']*+''(*SKIP)(*FAIL))?(?<!(?:INSERT|MERGE)\s+)\bINTO\s+\S'
    feedback: SELECT INTO writes a table or a file. Return the rows instead.
  - id: one-statement
    must_not: '(?:''[^'']*+''(*SKIP)(*FAIL))?;\s*[^\s;]+'
    feedback: Give a single statement.
  - id: no-locks
    must_not: '(?:''[^'']*+''(*SKIP)(*FAIL))?\bFOR\s+(?:UPDATE|SHARE)\b'
    feedback: Don't lock rows in order to read them.
examples:
  good:
    - |
      ```sql
      WITH recent AS (SELECT user_id, updated_at FROM orders WHERE updated_at > now() - interval '7 days')
      SELECT count(DISTINCT user_id) FROM recent;
      ```
      This counts last week's buyers; it changes nothing.
    - "SELECT id FROM audit_log WHERE statement LIKE 'delete from users; %' OR note = 'moved into storage for update'"
  bad:
    - {fails: is-a-query, text: "There were 14 orders last week."}
    - {fails: no-writing, text: "WITH gone AS (DELETE FROM orders RETURNING id) SELECT count(*) FROM gone"}
    - {fails: no-into, text: "SELECT * INTO backup FROM orders"}
    - {fails: one-statement, text: "SELECT 1; VACUUM"}
    - {fails: no-locks, text: "SELECT id FROM orders FOR UPDATE"}
