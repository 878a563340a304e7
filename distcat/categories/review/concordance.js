// The lines of a word or a category. The server finds them; sorting, and the filter by tag, are of those found so far.
{
  const PAGE = 200;
  const list = byId("lines"), rest = roving(list, ".line");
  const [newestLines, newestTags] = [newest("lines"), newest("retag")];
  const collator = new Intl.Collator();
  const alphabetical = (key) => (a, b) => collator.compare(key(a), key(b));
  const ORDERS = {
    found: () => 0,
    before: alphabetical(({ left }) => left.toReversed().join(" ")),
    after: alphabetical(({ right }) => right.join(" ")),
    word: alphabetical(({ shown }) => shown),
    tag: alphabetical(({ tag }) => tag),
    doubt: (a, b) => a.probability - b.probability,
  };
  let subject, lines = [], cursor, total;

  const current = () => list.querySelector('[tabindex="0"]');

  function draw() {
    const [place, takesFocus] = [String(current()?.line.place), wantsFocus(list)];
    const filter = byId("tag-filter"), wanted = filter.value, tags = Map.groupBy(lines, ({ tag }) => tag ?? "none");
    filter.replaceChildren(new Option("any", ""), ...[...tags].map(([tag, own]) => new Option(`${tag} (${own.length})`, tag)));
    filter.value = tags.has(wanted) ? wanted : "";
    const shown = (tags.get(filter.value) ?? lines).toSorted(ORDERS[byId("sort").value]);
    list.replaceChildren(...shown.map((line) => Object.assign(lineOf(line), { line })));
    const row = rest([...list.children].find(({ line }) => String(line.place) === place));
    if (takesFocus) row?.focus({ preventScroll: true });
    const scope = cursor ? `so far, among ${counted(total, "token")}` : "in all";
    const part = shown.length < lines.length ? `${commas(shown.length)} of ` : "";
    byId("line-count").textContent = total
      ? `${part}${counted(lines.length, "line")} found ${scope}. The arrow keys choose a line, and a tag's key tags it.`
      : subject ? "It is not in the corpus." : "Press / to find a word, or follow a link from a question or a category.";
    byId("more-lines").hidden = !cursor;
  }

  // A rare word may take several requests, since each reads only so much of the corpus.
  async function load() {
    const wanted = lines.length + PAGE;
    byId("more-lines").hidden = true;
    do {
      const found = await newestLines({ ...subject, near: byId("near").value.trim(), start: cursor, limit: wanted - lines.length });
      lines.push(...found.lines);
      [cursor, total] = [lines.length < found.total ? found.next : null, found.total];
      showSubject(found);
      draw();
    } while (cursor && lines.length < wanted && view === views.concordance);
  }

  function showSubject({ shown, category, total }) {
    const name = shown === undefined ? ["Words of "] : [word(shown), " "];
    byId("subject").replaceChildren(...name, ...(total ? [chip(category)] : []));
    byId("move-word").hidden = shown === undefined || !total;
  }

  function restart() {
    [lines, cursor, total] = [[], [0, 0], 0];
    list.replaceChildren();
    byId("line-count").textContent = "Searching…";
    return load();
  }

  byId("near").addEventListener("input", restart);
  byId("more-lines").addEventListener("click", () => (current()?.focus({ preventScroll: true }), load()));
  for (const id of ["tag-filter", "sort"]) byId(id).addEventListener("change", draw);
  onSubmit("move-word", async ({ value }) => {
    await save("move", { words: [subject.word], category: Number(value) }, [word(subject.word), " is moved to ", chip(value), "."]);
  });

  views.concordance = {
    focus: () => current()?.focus(),
    open(parameters) {
      if (parameters.get("concordance")) subject = { word: parameters.get("concordance") };
      else if (parameters.has("category")) subject = { category: Number(parameters.get("category")) };
      byId("near").value = byId("tag-filter").value = "";
      byId("subject").textContent = "Concordance";
      byId("move-word").hidden = true;
      byId("sifting").hidden = !subject;
      if (!subject) return draw();
      loadCategories();
      restart();
    },
    async refresh() {
      if (!subject) return;
      const some = [...lines];
      const found = await newestTags({ ...subject, places: some.map(({ place }) => place) });
      found.lines.forEach((line, i) => Object.assign(some[i], line));
      if (some[0] === lines[0]) showSubject(found), draw();
    },
    tag(tag, isEverywhere) {
      const row = current();
      if (!row) return;
      const { place, shown, word: text } = row.line;
      const [name, about] = isEverywhere ? ["tag_word", { word: text }] : ["tag_line", { place }];
      save(name, { ...about, tag }, tagged(shown, tag, isEverywhere));
      (row.nextSibling ?? row).focus();
    },
  };
}
