// A few sentences with their trees. Tagging a word parses them all again, with the stored grammar.
{
  const forest = byId("forest"), rest = roving(forest, ".token"), newestTrees = newest("trees");
  const tokens = () => [...forest.querySelectorAll(".token")];
  const current = () => forest.querySelector('[tabindex="0"]');
  let wanted = { word: "", skip: 0 }, next = 0, sentences = [];

  async function refresh(place = tokens().indexOf(current())) {
    const found = await newestTrees(wanted), takesFocus = wantsFocus(forest);
    const scrolled = [...forest.children].map((own) => own.scrollLeft);
    ({ sentences, next } = found);
    Object.assign(forest, { innerHTML: found.html, dir: found.dir });
    if (place >= 0) [...forest.children].forEach((own, i) => (own.scrollLeft = scrolled[i]));
    const token = rest(tokens()[Math.max(place, 0)]);
    if (takesFocus) token?.focus({ preventScroll: true });
    byId("tree-count").textContent = sentences.length
      ? "The arrow keys choose a word, and a tag's key tags it. A bar lies under each base noun phrase."
      : "No sentence short enough to draw has that word.";
  }

  const show = (some) => ((wanted = some), refresh(-1));
  onSubmit("tree-search", ({ value }) => show({ word: value.trim(), skip: 0 }));
  byId("other-trees").addEventListener("click", () => show({ ...wanted, skip: next }));

  views.trees = {
    refresh,
    focus: () => current()?.focus(),
    open: () => refresh(),
    tag(tag, isEverywhere) {
      const token = current();
      if (!token) return;
      const sentence = sentences[[...forest.children].indexOf(token.closest(".sentence"))];
      const index = [...token.parentNode.querySelectorAll(".token")].indexOf(token);
      const [name, about] = isEverywhere ? ["tag_word", { word: sentence[index] }] : ["tag_token", { tokens: sentence, index }];
      save(name, { ...about, tag }, tagged(token.firstChild.textContent, tag, isEverywhere));
    },
  };
}
