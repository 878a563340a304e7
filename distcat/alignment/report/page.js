const MOST_ENTRIES = 200;
const plain = (word) => word.normalize("NFC").toLowerCase();
const keys = data.map(([word, translation]) => [plain(word), plain(translation)]);

// Whole words come before those that only start so.
function showEntries() {
  const query = plain(byId("word").value.trim());
  const whole = data.filter((_, row) => keys[row].includes(query));
  const rest = data.filter((_, row) => !keys[row].includes(query) && keys[row].some((key) => key.startsWith(query)));
  const found = [...whole, ...rest];
  const row = ([word, translation, confidence, count]) =>
    element("tr", ...[element("bdi", word), element("bdi", translation), confidence.toFixed(2), commas(Math.round(count))]
      .map((cell) => element("td", cell)));
  byId("entries").replaceChildren(...found.slice(0, MOST_ENTRIES).map(row));
  byId("matched").textContent =
    found.length > MOST_ENTRIES ? `The first ${MOST_ENTRIES} of ${commas(found.length)} are shown.` : found.length ? "" : "None matches.";
}

byId("word").addEventListener("input", showEntries);
showEntries();

// Pointing at a word lights its links, and the words at their other ends.
document.addEventListener("pointerover", ({ target }) => {
  for (const node of document.querySelectorAll(".lit")) node.classList.remove("lit");
  const word = target.closest(".links li");
  if (!word) return;
  const drawing = word.closest(".links");
  for (const node of drawing.querySelectorAll(`[data-ends~="${word.dataset.ends}"]`)) {
    node.classList.add("lit");
    for (const end of node.dataset.ends.split(" ")) drawing.querySelector(`li[data-ends="${end}"]`).classList.add("lit");
  }
});
