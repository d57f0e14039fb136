"use strict";
// Whatever comes from a run reaches the page through `make`, as text nodes, and so is never read as markup.

const GLYPHS = { pass: "✓", fail: "✗", abstained: "?", "n/a": "○" };

const byId = (id) => document.getElementById(id);
const toneOf = (outcome) => outcome.replace("/", "");
const glyph = (outcome) => make("span", { className: `glyph ${toneOf(outcome)}`, ariaHidden: "true" }, GLYPHS[outcome]);
const quiet = (tag, ...children) => make(tag, { className: "quiet" }, ...children);
const folded = (summary, properties, ...content) => make("details", properties, make("summary", {}, summary), ...content);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}
