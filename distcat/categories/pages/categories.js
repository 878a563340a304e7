const HUES = [215, 22, 150, 285, 45, 340, 185, 95];
const hues = [];
const hue = (category) => hues[category] ?? HUES[category % HUES.length];
const isTyping = ({ target }) => target.matches("input:not([type=checkbox], [type=range]), select");

function chip(category) {
  const name = data.labels[category]?.name;
  const link = element("a.chip", category, ...(name ? [" ", element("bdi", name)] : []));
  Object.assign(link, { href: `#c${category}`, title: name ?? "" }).dataset.category = category;
  link.style.setProperty("--hue", hue(category));
  return link;
}

// Only a tag that a person gave is certain.
function tagBadge(tag, probability) {
  if (probability === 1) return Object.assign(element("span.tag", tag), { title: "A person gave this tag." });
  return Object.assign(element("span.tag.guess", `${tag}?`), { title: `A guess, held at ${Math.min(99, Math.round(100 * probability))}%` });
}

// A menu holds only plain text, so characters isolate each word's direction.
function categoryOption(category, value = category) {
  const { name, words } = data.labels[category];
  return new Option(`${category} ${(name ? [name] : words).map((word) => `\u2068${word}\u2069`).join(" ")}`, value);
}

// Colours the groups that a cut of the tree into so many classes leaves.
function colourGroups(count) {
  let group = -1;
  data.order.forEach((category, row) => {
    group += data.splits[row] <= count;
    hues[category] = HUES[group % HUES.length];
  });
  paint(document);
}

function paint(root) {
  for (const node of root.querySelectorAll("[data-category]")) node.style.setProperty("--hue", hue(node.dataset.category));
}
