"use strict";
// The corpus's words reach the page as text nodes only.
const byId = (id) => document.getElementById(id);
const { names, order, splits, kept, heat, words } = JSON.parse(byId("data").textContent);
const classes = order.length;
const cells = atob(heat);
const hues = [];
const MOST_MATCHES = 40;
const HUES = [215, 22, 150, 285, 45, 340, 185, 95];

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function chip(category) {
  const link = element("a", names[category] ? `${category} ${names[category]}` : category);
  Object.assign(link, { className: "chip", href: `#c${category}` });
  link.style.setProperty("--hue", hues[category]);
  return link;
}

// The cut of the tree

function showCut() {
  const count = Number(byId("cut").value);
  byId("kept").textContent = `${count} ${count > 1 ? "classes keep" : "class keeps"} ${kept[count - 1]}%`;
  byId("tree-cut").setAttribute("d", `M${count - 0.5} 0V${classes}`);
  byId("curve-cut").setAttribute("d", `M${(100 * (count - 1)) / (classes - 1)} 0V100`);
}

function colourGroups() {
  let group = -1;
  order.forEach((category, row) => {
    group += splits[row] <= Number(byId("cut").value);
    hues[category] = HUES[group % HUES.length];
  });
  for (const node of document.querySelectorAll("[data-category]")) {
    node.style.setProperty("--hue", hues[node.dataset.category]);
  }
  drawHeat();
}

// The heat map

const scale = Math.ceil(700 / (classes + 1));
const side = scale * (classes + 1);
const margin = Math.round(side / 18);

function shades() {
  const image = new ImageData(classes + 1, classes + 1);
  for (let cell = 0; cell < cells.length; cell++) {
    image.data.set([22, 62, 145, Math.min(255, 1.3 * cells.charCodeAt(cell))], 4 * cell);
  }
  const canvas = Object.assign(element("canvas"), { width: image.width, height: image.height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

const shaded = shades();

function drawHeat() {
  const pen = Object.assign(byId("heat"), { width: margin + side, height: margin + side }).getContext("2d");
  Object.assign(pen, { imageSmoothingEnabled: false, textAlign: "center", textBaseline: "middle" });
  pen.font = `${Math.min(0.6 * scale, 0.55 * margin)}px system-ui, sans-serif`;
  pen.drawImage(shaded, margin, margin, side, side);
  order.forEach((category, row) => {
    const start = margin + row * scale;
    pen.fillStyle = `hsl(${hues[category]} 70% 86%)`;
    pen.fillRect(0, start, margin, scale);
    pen.fillRect(start, 0, scale, margin);
    if (scale >= 24) {
      pen.fillStyle = "#1c2430";
      pen.fillText(category, margin / 2, start + scale / 2);
      pen.fillText(category, start + scale / 2, margin / 2);
    }
  });
}

function describeCell({ offsetX, offsetY, target }) {
  const place = (offset) => Math.floor(((offset * target.width) / target.clientWidth - margin) / scale);
  const [row, column] = [place(offsetY), place(offsetX)];
  if (Math.min(row, column) < 0 || Math.max(row, column) > classes) return;
  const label = (at) => (at < classes ? chip(order[at]) : "the sentence's edge");
  const percent = 100 * (cells.charCodeAt(row * (classes + 1) + column) / 255) ** 2;
  byId("cell").replaceChildren("After ", label(row), " comes ", label(column), ` ${+percent.toPrecision(2)}% of the time.`);
}

// Word search

const folded = words.map(([word]) => word.toLowerCase());

function match([word, count, memberships]) {
  const shares = memberships.map(([category, percent]) => element("span", chip(category), element("small", ` ${percent}%`)));
  return element("p", element("bdi", word), element("small", count.toLocaleString("en")), ...shares);
}

function search() {
  const typed = byId("query").value.trim().normalize("NFC");
  const query = typed.toLowerCase();
  const rank = (i) => (words[i][0] !== typed) + (folded[i] !== query) + !folded[i].startsWith(query);
  const found = query ? [...folded.keys()].filter((i) => folded[i].includes(query)) : [];
  const rows = found.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_MATCHES).map((i) => match(words[i]));
  const none = element("small", `Not among these ${words.length.toLocaleString("en")} words; try distcat lookup.`);
  byId("matches").replaceChildren(...(rows.length ? rows : [none]));
  byId("matches").hidden = !query;
}

byId("cut").addEventListener("input", showCut);
byId("cut").addEventListener(classes > 100 ? "change" : "input", colourGroups);
byId("heat").addEventListener("mousemove", describeCell);
byId("query").addEventListener("input", search);
document.addEventListener("click", ({ target }) => (target === byId("query") ? search() : (byId("matches").hidden = true)));
showCut();
colourGroups();
byId("query").value = new URLSearchParams(location.hash.slice(1)).get("word") ?? "";
search();
