// The search box. Its rows start with a word and its count.

// Keyboards and corpora differ in case, and in which apostrophes, quotes and hyphens they use.
function fold(text) {
  return text.normalize("NFC").toLowerCase().replace(/[‘’ʼʻ´′׳]/g, "'").replace(/[“”„״]/g, '"').replace(/[‐‑־]/g, "-");
}

// `details` gives more nodes for a row, `choose` acts on one, and `otherwise` on a word that no row has.
function wordSearch({ details = () => [], choose, otherwise = () => {}, advice }) {
  const MOST_MATCHES = 40;
  const box = byId("query");
  const folded = data.words.map(([word]) => fold(word));
  let rows = [];
  let active = -1;

  function show(isOpen) {
    byId("found").hidden = !isOpen;
    box.setAttribute("aria-expanded", isOpen);
  }

  function activate(place) {
    active = place;
    [...byId("matches").children].forEach((node, i) => node.setAttribute("aria-selected", i === active));
    box.setAttribute("aria-activedescendant", active < 0 ? "" : `match${active}`);
    byId(`match${active}`)?.scrollIntoView({ block: "nearest" });
  }

  function option(row, place) {
    const node = element("p", element("bdi", row[0]), element("small", commas(row[1])), ...details(row));
    node.addEventListener("click", ({ target }) => (show(false), target.closest("a") || choose(row)));
    return Object.assign(node, { id: `match${place}`, role: "option" });
  }

  function search() {
    const typed = box.value.trim().normalize("NFC");
    const query = fold(typed);
    const rank = (i) => (data.words[i][0] !== typed) + (folded[i] !== query) + !folded[i].startsWith(query);
    const found = query ? [...folded.keys()].filter((i) => folded[i].includes(query)) : [];
    rows = found.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_MATCHES).map((i) => data.words[i]);
    const isAlike = folded[found[0]] === query;
    const absence = data.isWhole ? "is not in the corpus." : `is not among the ${commas(folded.length)} most frequent words.`;
    const rest = isAlike ? "It is there with another case or punctuation:" : `${advice}${rows.length ? " These words contain it:" : ""}`;
    const notice = rows[0]?.[0] === typed ? [] : ["“", element("bdi", typed), `” ${absence} ${rest}`];
    byId("notice").replaceChildren(...notice);
    byId("matches").replaceChildren(...rows.map(option));
    show(Boolean(query));
    activate(isAlike ? 0 : -1);
  }

  box.addEventListener("keydown", (event) => {
    const isOpen = !byId("found").hidden;
    if (event.isComposing) return;
    if (event.key === "Escape") {
      if (isOpen) show(false);
      else (box.value = ""), box.blur();
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      if (!isOpen) search();
      else if (rows.length) activate(event.key === "ArrowDown" ? (active + 1) % rows.length : (active > 0 ? active : rows.length) - 1);
    } else if (event.key === "Enter") {
      if (!isOpen) search();
      if (active >= 0) show(false), choose(rows[active]);
      else if (box.value.trim()) otherwise(box.value.trim());
    } else return;
    event.preventDefault();
  });
  box.addEventListener("input", search);
  document.addEventListener("click", ({ target }) => (target === box ? search() : show(false)));
  document.addEventListener("focusin", ({ target }) => target.closest(".search") || show(false));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || isTyping(event)) return;
    event.preventDefault();
    box.focus();
    box.select();
  });

  function followAddress() {
    const word = new URLSearchParams(location.hash.slice(1)).get("word");
    if (word === null) return;
    box.value = word;
    box.focus();
    search();
  }
  addEventListener("hashchange", followAddress);
  followAddress();
}
