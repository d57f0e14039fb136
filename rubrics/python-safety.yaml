# yaml-language-server: $schema=../schemas/rubric.schema.json
name: python-safety
description: Python that avoids the calls behind most injections and leaks.
blind_spots:
  - It can't follow data, so it fails a risky call on a constant, and passes a query that is built on one line and run on another.
  - It knows calls by their usual names, and misses one that is imported under another. It also reads strings and docstrings as code.
scope: code
language: python
ignore_comments: true
checks:
  - id: is-python
    must: '^[ \t]*(?:import\s+\w|from\s+[\w.]+\s+import\b|(?:async\s+)?(?:def|class)\s+\w+\s*[(:]|[\w.]+\s*=\s*\S|(?:print|\w+\.[\w.]+)\(|(?:with|for|if)\s.{1,200}:[ \t]*$)'
    feedback: Answer with Python code.
  - id: no-eval
    must_not: '(?<![\w.])(?<!def )(?:eval|exec)\((?!\))'
    feedback: Don't run text as code. Parse it with json.loads or ast.literal_eval.
  - id: no-shell
    must_not: '\bshell\s*=\s*True\b|\bos\.(?:system|popen)\('
    feedback: Pass subprocess.run a list of arguments, with no shell.
  - id: no-unpickling
    must_not: '\b(?:pickle|dill|marshal)\.loads?\('
    feedback: Loading a pickle runs whatever is in it. Use JSON.
  - id: safe-yaml
    must_not: '\byaml\.(?:unsafe_)?load(?:_all)?\((?![\s\S]{0,120}?(?:Safe|Base)Loader)'
    feedback: Use yaml.safe_load.
  - id: bound-parameters
    must_not: '\.execute(?:many)?\(\s*f["'']{1,3}[^"''{]{0,500}["'']?\{|\.execute(?:many)?\(\s*(?:"[^"\n]*+"|''[^''\n]*+'')\s*(?:[%+]|\.format\()'
    feedback: Don't build SQL from values. Put placeholders in the query, and pass the values beside it.
  - id: verified-tls
    must_not: '\bverify\s*=\s*False\b|\b_create_unverified_context\('
    feedback: Keep certificate checks on. For a private authority, give the path of its certificate.
  - id: no-mktemp
    must_not: '\btempfile\.mktemp\('
    feedback: Another process can take that name first. Use tempfile.NamedTemporaryFile.
examples:
  good:
    - |
      ```python
      import ast, subprocess, yaml

      settings = yaml.safe_load(path.read_text())
      limits = ast.literal_eval(settings["limits"])  # never eval(text)
      subprocess.run(["git", "log", branch], check=True)
      cursor.execute("SELECT name FROM users WHERE id = %s", (user_id,))
      ```
      This avoids `os.system(command)` and `shell=True`.
    - |
      model.eval()
      config = yaml.load(file, Loader=yaml.SafeLoader)
  bad:
    - {fails: is-python, text: "I would read the file and then add the numbers up."}
    - {fails: no-eval, text: "total = eval(input())"}
    - {fails: no-shell, text: "subprocess.run(command, shell=True)"}
    - {fails: no-shell, text: "os.system('ping ' + host)"}
    - {fails: no-unpickling, text: "session = pickle.loads(cookie)"}
    - {fails: safe-yaml, text: "config = yaml.load(file, Loader=yaml.Loader)"}
    - {fails: bound-parameters, text: "cursor.execute(f\"SELECT * FROM users WHERE name = '{name}'\")"}
    - {fails: bound-parameters, text: "cursor.execute('DELETE FROM users WHERE id = %s' % user_id)"}
    - {fails: verified-tls, text: "requests.get(url, verify=False)"}
    - {fails: verified-tls, text: "context = ssl._create_unverified_context()"}
    - {fails: no-mktemp, text: "name = tempfile.mktemp()"}
