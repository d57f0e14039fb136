# yaml-language-server: $schema=../schemas/rubric.schema.json
name: react-pitfalls
description: React components without the slips that cause stale screens, endless renders and script injection.
blind_spots:
  - It can't check the rules of hooks or an effect's dependencies, which need a parser. Use eslint-plugin-react-hooks for those.
  - It knows an index only by the names i, idx and index, and fails it also in a list that never changes.
scope: code
language: [jsx, tsx, javascript, typescript]
ignore_comments: true
checks:
  - id: is-react
    must: '(?:</[\w.]*>|/>)[ \t);]*$|^[ \t]*(?:const\s.{1,80}=\s*)?(?:React\.)?use[A-Z]\w+[(<]'
    feedback: Answer with a React component or hook.
  - id: stable-keys
    must_not: '\bkey\s*=\s*\{\s*(?:i|idx|index)\s*\}|\bkey\s*=\s*\{\s*(?:Math\.random|Date\.now|crypto\.randomUUID)\('
    feedback: Key each item by an id of its own, which stays the same when the list changes.
  - id: sync-effects
    must_not: '\buse(?:Layout)?Effect\(\s*async\b'
    feedback: An effect can't be async. Define an async function inside it, and call that.
  - id: handlers-not-called
    must_not: '\bon[A-Z]\w+\s*=\s*\{\s*set[A-Z]\w*\('
    feedback: This sets state on every render. Pass a function, as in () => setOpen(true).
  - id: no-stray-zero
    must_not: '\{\s*[\w.?]+\.length\s*&&\s*[(<]'
    feedback: An empty list would show a 0. Write length > 0.
  - id: no-raw-html
    must_not: '\b__html\s*:(?!\s*[\w.]*(?:[sS]anitize|[pP]urif|[cC]lean|[sS]afe|JSON\.stringify))'
    feedback: Render the text as children, or sanitise the HTML first.
examples:
  good:
    - |
      ```tsx
      export function List({ items }: Props) {
        const [open, setOpen] = useState(false);
        return (
          <ul onFocus={() => setOpen(true)}>
            {items.length > 0 && items.map((item) => <li key={item.id}>{item.name}</li>)}
            <li dangerouslySetInnerHTML={{ __html: DOMPurify.sanitize(note) }} />
          </ul>
        );
      }
      ```
    - |
      useEffect(() => {
        async function load() { setUser(await fetchUser(id)); }
        load();
      }, [id]);
    - "const Title = ({ text }) => <h1>{text}</h1>;"
  bad:
    - {fails: is-react, text: "Keep the list in state, and map over it."}
    - {fails: stable-keys, text: "<Row key={index} />"}
    - {fails: stable-keys, text: "<Row key={Math.random()} />"}
    - {fails: sync-effects, text: "useEffect(async () => { await load(); }, []);"}
    - {fails: handlers-not-called, text: "<button onClick={setOpen(true)}>Open</button>"}
    - {fails: no-stray-zero, text: "<div>{items.length && <List items={items} />}</div>"}
    - {fails: no-raw-html, text: "<p dangerouslySetInnerHTML={{ __html: comment.body }} />"}
