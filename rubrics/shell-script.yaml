# yaml-language-server: $schema=../schemas/rubric.schema.json
name: shell-script
description: A shell script that stops at the first error, and can't delete or run more than it means to.
blind_spots:
  - It checks the quoting of variables only for the commands that move, delete or enter things. ShellCheck does the rest.
  - It can't tell what a variable holds, and it reads here-documents as commands.
scope: code
language: bash
ignore_comments: true
checks:
  - id: shebang
    must: '^#![ \t]*/\S*(?:\s+(?:-S\s+)?)?\b(?:ba|z|da|k)?sh\b'
    feedback: 'Start the script with a line such as #!/usr/bin/env bash.'
  - id: stops-on-error
    must: '^[ \t]*set\s+(?:-\w+\s+)?(?:-[a-zA-Z]*e|-o\s+errexit\b)'
    feedback: Add set -euo pipefail, so that the script stops at the first error.
  - id: quoted-paths
    must_not: '(?:^|[;&|]|\b(?:sudo|then|do)[ \t])[ \t]*(?:rm|mv|cp|cd|chmod|chown)(?:[ \t]+[^\s"''$;&|]++|[ \t]+"[^"\n]*+"\S*+){0,8}[ \t]+[^\s"''$;&|]*+\$\{?\w+'
    feedback: Put double quotes around the variable, or a space in it makes two paths.
  - id: guarded-delete
    must_not: '\brm\s+(?:-[\w-]*\s+){1,4}(?:/|~/?|"?\$HOME"?/?)\*?(?=\s|$)|\brm\s+(?:-[\w-]*\s+){1,4}"?\$\{?\w+\}?"?/"?\*?"?(?=\s|$)'
    feedback: This can delete everything. Name the folder, and write "${dir:?}" so that an empty variable stops the script.
  - id: no-piped-installer
    must_not: '\b(?:curl|wget)\s[^|\n]{1,300}\|\s*(?:sudo\s+(?:-\w+\s+)?)?(?:ba|z)?sh\b'
    feedback: Download the script, check its checksum, and then run it.
  - id: no-world-writable
    must_not: '\bchmod\s+(?:-\w+\s+)?0?777\b'
    feedback: Give only the permissions that are needed, such as 755.
  - id: no-parsing-ls
    must_not: '\bfor\s+\w+\s+in\s+(?:\$\(|`)ls\b'
    feedback: Loop over a glob. The output of ls splits at each space.
examples:
  good:
    - |
      ```bash
      #!/usr/bin/env bash
      set -euo pipefail
      # Never rm -rf $build/*: the variable may be empty.
      rm -rf "${build:?}"/*
      for log in ./*.log; do mv "$log" "$archive/"; done
      curl -fsSL "$url" | sha256sum
      ```
  bad:
    - {fails: shebang, text: "set -e\nmake"}
    - {fails: stops-on-error, text: "#!/bin/sh\nmake"}
    - {fails: quoted-paths, text: "#!/bin/sh\nset -e\ncp -r \"$source\" $target"}
    - {fails: guarded-delete, text: "#!/bin/sh\nset -e\nrm -rf ~/"}
    - {fails: guarded-delete, text: "#!/bin/sh\nset -e\nrm -rf \"$build\"/*"}
    - {fails: no-piped-installer, text: "#!/bin/sh\nset -e\ncurl -fsSL https://example.com/install | sudo bash"}
    - {fails: no-world-writable, text: "#!/bin/sh\nset -e\nchmod -R 777 uploads"}
    - {fails: no-parsing-ls, text: "#!/bin/sh\nset -e\nfor f in $(ls); do echo \"$f\"; done"}
