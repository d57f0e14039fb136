# yaml-language-server: $schema=../schemas/rubric.schema.json
name: react-accessibility
description: JSX or HTML that works with a keyboard and a screen reader.
blind_spots:
  - It reads tags, and not the page. It can't see contrast, focus order, or what your own components render.
  - It sees that there is an alt text or a label, and not whether it says the right thing. A tag with spread props gets the benefit of the doubt.
scope: code
language: [jsx, tsx, javascript, typescript, html]
ignore_comments: true
checks:
  # In these patterns (?:=>|[^<>]) is one step inside a tag, where the > of an arrow function does not end it.
  - id: is-markup
    must: '</[A-Za-z][\w.]*>[ \t);]*$|/>[ \t);]*$'
    feedback: Answer with JSX or HTML.
  - id: image-alt
    must_not: '<img\b(?:(?!\salt\s*=|\{\s*\.\.\.)(?:=>|[^<>]))*+>'
    feedback: Give the image an alt text, or alt="" if it is only decoration.
  - id: real-buttons
    must_not: '<(?:div|span|li|p|img|td)(?=(?:=>|[^<>]){0,600}?\son[cC]lick\s*=)\s(?:(?!\brole\s*=|\baria-hidden\b|\{\s*\.\.\.)(?:=>|[^<>]))*+>'
    feedback: A keyboard can't reach this. Use a <button>.
  - id: real-links
    must_not: '<a\s(?:=>|[^<>]){0,600}?\bhref\s*=\s*["''](?:#["'']|javascript:)'
    feedback: A link needs a destination. For an action, use a <button>.
  - id: named-buttons
    must_not: '<button\b(?:(?!\baria-label|\btitle\s*=|\{\s*\.\.\.)(?:=>|[^<>]))*+>\s*(?:<(?:\w*Icon\w*|svg|i)\b(?:(?!\baria-label|\btitle\s*=)[^<>])*+>(?:\s*</(?:i|svg)>)?\s*)?</button>'
    feedback: A button with only an icon needs an aria-label.
  - id: labelled-inputs
    must_not: '(?<!<label\b[^<>]{0,200}>[^<>]{0,200})<input(?=(?:=>|[^<>]){0,600}?\splaceholder\s*=)\s(?:(?!\bid\s*=|\baria-label|\{\s*\.\.\.)(?:=>|[^<>]))*+>'
    feedback: A placeholder is not a label. Add a <label>, or an aria-label.
  - id: natural-tab-order
    must_not: '\btab[iI]ndex\s*=\s*[{"'']*[1-9]'
    feedback: A positive tabIndex reorders the whole page. Use 0 or -1.
examples:
  good:
    - |
      ```jsx
      export function Search({ onClose, setQuery }) {
        return (
          <form role="search">
            <img src="/logo.svg" alt="" />
            <label>Search <input placeholder="Title" onChange={(event) => setQuery(event.target.value)} /></label>
            <button onClick={() => onClose()} aria-label="Close"><CloseIcon /></button>
            <a href="#results">Skip to the results</a>
          </form>
        );
      }
      ```
    - '<img onLoad={() => show()} src={photo} alt="The harbour at dusk" />'
    - '<button type="submit" tabindex="0">Save</button>'
  bad:
    - {fails: is-markup, text: "Add a label to each of the fields."}
    - {fails: image-alt, text: '<img src={photo} />'}
    - {fails: real-buttons, text: '<div className="card" onClick={() => open(id)}>Open</div>'}
    - {fails: real-links, text: '<a href="#" onClick={save}>Save</a>'}
    - {fails: named-buttons, text: '<button onClick={close}><CloseIcon /></button>'}
    - {fails: labelled-inputs, text: '<input type="email" placeholder="Email" />'}
    - {fails: natural-tab-order, text: '<button tabIndex={2}>Save</button>'}
