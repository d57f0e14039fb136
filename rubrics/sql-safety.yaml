# yaml-language-server: $schema=../schemas/rubric.schema.json
name: sql-safety
description: SQL that changes only the rows it means to, and avoids the comparisons that go wrong in silence.
blind_spots:
  - It sees that there is a WHERE, and not whether it picks the right rows. One inside a subquery also satisfies it.
  - It knows no schema, and takes statements to end at semicolons.
scope: code
language: sql
ignore_case: true
ignore_comments: true
checks:
  - id: is-sql
    must: '^[ \t(]*(?:SELECT\s|WITH\s+(?:RECURSIVE\s+)?\w+\s*(?:AS\b|\()|INSERT\s+(?:OR\s+\w+\s+)?INTO\b|UPDATE\s+\S+\s+(?:\w+\s+){0,2}SET\b|DELETE\s+FROM\b|MERGE\s+INTO\b|(?:CREATE|ALTER)\s+(?:\w+\s+){0,3}(?:TABLE|INDEX|VIEW|FUNCTION|TRIGGER|TYPE|SCHEMA)\b)'
    feedback: Answer with SQL.
  - id: bounded-change
    must_not: '\bDELETE\s+FROM\s(?:''[^'']*+''|(?!\bWHERE\b)[^;''])*+(?:;|\Z)|\bUPDATE\s+\S+\s+(?:\w+\s+){0,2}SET\s(?:''[^'']*+''|(?!\bWHERE\b)[^;''])*+(?:;|\Z)'
    feedback: This changes every row. Add a WHERE.
  - id: no-dropping
    must_not: '\bDROP\s+(?:TABLE|DATABASE|SCHEMA)\b|(?:^|;)[ \t]*TRUNCATE\s+\w'
    feedback: This destroys data for good. Leave it out, or leave it for a person to run.
  - id: null-comparison
    must_not: '(?:<>|!=)\s*NULL\b|\b(?:WHERE|AND|OR|ON|WHEN)\s+[\w."]+\s*=\s*NULL\b'
    feedback: A comparison with NULL is never true. Use IS NULL or IS NOT NULL.
  - id: no-not-in-subquery
    must_not: '\bNOT\s+IN\s*\(\s*SELECT\b(?![^()]{0,300}\bIS\s+NOT\s+NULL\b)'
    feedback: One NULL in the subquery makes NOT IN match nothing. Use NOT EXISTS.
  - id: named-columns
    must_not: '\bINSERT\s+INTO\s+[\w."`]+\s+VALUES\b'
    feedback: List the columns, so that a change to the table can't shift the values.
  - id: least-privilege
    must_not: '\bGRANT\s+ALL\b'
    feedback: Grant only the privileges that are needed.
examples:
  good:
    - |
      ```sql
      -- Not DELETE FROM users; the rows are kept.
      UPDATE users SET closed_by = NULL, note = 'idle; closed'
      WHERE last_seen IS NULL
        AND NOT EXISTS (SELECT 1 FROM orders WHERE orders.user_id = users.id);
      ```
    - "INSERT INTO tags (name) VALUES ('new') ON CONFLICT (name) DO UPDATE SET uses = tags.uses + 1;"
  bad:
    - {fails: is-sql, text: "You should remove the old rows from the table."}
    - {fails: bounded-change, text: "DELETE FROM sessions;\nSELECT 1 FROM users WHERE id = 1;"}
    - {fails: bounded-change, text: "UPDATE users SET active = false"}
    - {fails: no-dropping, text: "DROP TABLE users;\nCREATE TABLE users (id int);"}
    - {fails: no-dropping, text: "TRUNCATE orders;\nSELECT count(*) FROM orders;"}
    - {fails: null-comparison, text: "SELECT id FROM users WHERE email != NULL"}
    - {fails: null-comparison, text: "SELECT id FROM users WHERE email = NULL"}
    - {fails: no-not-in-subquery, text: "SELECT id FROM users WHERE id NOT IN (SELECT user_id FROM orders)"}
    - {fails: named-columns, text: "INSERT INTO users VALUES (1, 'Ada')"}
    - {fails: least-privilege, text: "CREATE SCHEMA app;\nGRANT ALL ON SCHEMA app TO web;"}
