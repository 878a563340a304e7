"use strict";
// The corpus's words reach a page as text nodes, or escaped by its templates.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const commas = (number) => number.toLocaleString("en");

// `kind` is a tag's name, with any classes after dots.
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  made.append(...children);
  return made;
}

function percent(share) {
  const points = Math.round(10000 * share);
  return points >= 100 ? `${Math.round(points / 100)}%` : points ? `${points / 100}%` : "under 0.01%";
}
