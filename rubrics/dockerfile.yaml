# yaml-language-server: $schema=../schemas/rubric.schema.json
name: dockerfile
description: A Dockerfile that builds the same way twice, holds no secret and does not run as root.
blind_spots:
  - It can't see inside the base image, so it asks for a USER even where that image sets one.
  - An image with no tag and no slash, such as `ubuntu`, looks like an earlier stage, and is caught only in the first FROM.
scope: code
language: dockerfile
ignore_comments: true
checks:
  - id: is-a-dockerfile
    must: '^FROM\s+\S'
    feedback: Answer with a Dockerfile.
  - id: pinned-base
    must_not: '^FROM\s+(?:--\S+\s+)?(?:\S+:latest|[\w.-]+/[\w./-]+)(?=\s|$)|^FROM(?<!^FROM\s[\s\S]*)\s+(?:--\S+\s+)?(?!scratch\b)[\w.-]+(?=\s|$)'
    feedback: Pin the base image to a version, such as python:3.13-slim.
  - id: not-root
    must: '^USER\s+(?!(?:root|0)\b)\S+(?![\s\S]*^(?:FROM\s|USER\s+(?:root|0)\b))'
    feedback: In the last stage, switch to a user other than root.
  - id: no-baked-secrets
    must_not: '(?i)^(?:ENV|ARG)\s+\w*(?:PASSWORD|SECRET|TOKEN|API_KEY|SECRET_KEY|ACCESS_KEY)\b'
    feedback: ENV and ARG stay in the image's history. Use RUN --mount=type=secret, or set it when the container starts.
  - id: fresh-package-lists
    must_not: '^RUN\s+apt(?:-get)?\s+update(?:\s+-\w+)?[ \t]*$'
    feedback: Alone, this layer is cached and goes stale. Run update and install in one RUN.
  - id: exec-form
    must_not: '(?<!\\[ \t]*\n)^(?:CMD|ENTRYPOINT)[ \t]+(?!exec\b)[^\s\[\\]'
    feedback: In this form the program never gets the stop signal. Write it as a list, as in CMD ["python", "app.py"].
examples:
  good:
    - |
      ```dockerfile
      FROM python:3.13-slim AS base
      RUN apt-get update && apt-get install -y --no-install-recommends libpq5
      FROM base
      ENV TOKEN_FILE=/run/secrets/token
      COPY . /app
      USER nobody
      CMD ["python", "/app/main.py"]
      ```
  bad:
    - {fails: is-a-dockerfile, text: "Start from a slim Python image, and copy the code in."}
    - {fails: pinned-base, text: "FROM node:latest\nUSER node"}
    - {fails: pinned-base, text: "FROM ubuntu\nUSER nobody"}
    - {fails: not-root, text: "FROM node:22 AS build\nUSER node\nFROM node:22-slim\nCOPY --from=build /app /app"}
    - {fails: no-baked-secrets, text: "FROM node:22\nARG NPM_TOKEN\nUSER node"}
    - {fails: fresh-package-lists, text: "FROM debian:13\nRUN apt-get update\nRUN apt-get install -y git\nUSER nobody"}
    - {fails: exec-form, text: "FROM node:22\nUSER node\nCMD npm start"}
