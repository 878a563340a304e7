// The list of categories, one category's card and words, and the forms that move, merge, split and name.

const newestCategories = newest("categories");

// Also renews the names on chips and in menus.
async function loadCategories() {
  const { labels, html } = await newestCategories();
  data.labels = labels;
  const live = [...labels.keys()].filter((category) => labels[category].tokens);
  for (const menu of document.querySelectorAll("[data-categories]")) {
    const value = menu.value;
    menu.replaceChildren(new Option("", ""), ...live.map((category) => categoryOption(category)));
    menu.value = value;
  }
  return { live, html };
}

{
  const MEMBERS = 300;
  const [list, members] = [byId("category-list"), byId("members")];
  const [restList, restMembers] = [roving(list, "a"), roving(members, "input")];
  const newestCard = newest("category");
  let chosen, limit = MEMBERS, drawMap, mapped;

  const link = () => list.querySelector(`a[data-category="${chosen}"]`);

  async function refresh() {
    const { live, html } = await loadCategories();
    const takesFocus = wantsFocus(list);
    if (!live.includes(chosen)) chosen = live[0];
    list.innerHTML = html; // escaped by the server's templates
    paint(list);
    restList(link()).setAttribute("aria-current", true);
    if (takesFocus) link().focus();
    link().scrollIntoView({ block: "nearest" });
    await showCard();
    const transitions = String(live) === mapped ? undefined : await request("transitions"); // a merge changes them
    (drawMap ??= transitionMap())(transitions);
    mapped = String(live);
  }

  async function showCard() {
    const { html, words, total, dir } = await newestCard({ category: chosen, limit });
    const hadFocus = members.contains(document.activeElement), kept = new Set(ticked());
    byId("category").innerHTML = html;
    paint(byId("category"));
    members.dir = dir;
    members.replaceChildren(...words.map(([shown, count, text = shown]) => {
      const box = Object.assign(element("input"), { type: "checkbox", value: text, checked: kept.has(text) });
      return element("label", box, element("bdi", shown), element("small", commas(count)));
    }));
    byId("member-count").textContent = `${commas(words.length)} of ${counted(total, "word")}`;
    byId("more-members").hidden = words.length < limit;
    byId("category-lines").href = `#concordance&category=${chosen}`;
    byId("editing").hidden = false;
    const first = filterMembers();
    if (hadFocus) first?.focus();
  }

  function filterMembers() {
    const query = fold(byId("member-filter").value.trim());
    for (const { firstChild: box } of members.children) box.parentNode.hidden = !box.checked && !fold(box.value).includes(query);
    return restMembers();
  }

  const ticked = () => [...members.querySelectorAll(":checked")].map(({ value }) => value);

  function withTicked(act) {
    const words = ticked();
    if (words.length) return act(words, words.length > 1 ? `${words.length} words are` : "1 word is");
    say(["Tick some words first."], true);
  }

  async function saveAndShow(name, body, what) {
    const reply = await save(name, body, what);
    if (reply) location.assign(`#c${reply.category}`);
  }

  list.addEventListener("click", ({ target }) => target.closest("a") || target.closest("li")?.querySelector("a").click());
  byId("member-filter").addEventListener("input", filterMembers);
  byId("more-members").addEventListener("click", () => ((limit *= 4), showCard()));
  onSubmit("move", ({ value }) =>
    withTicked((words, they) => save("move", { words, category: Number(value) }, [`${they} moved to `, chip(value), "."])));
  byId("split").addEventListener("click", () =>
    withTicked((words, they) => saveAndShow("split", { category: chosen, words }, [`${they} split off from `, chip(chosen), "."])));
  onSubmit("merge", ({ value }) =>
    saveAndShow("merge", { category: chosen, into: Number(value) }, [chip(chosen), " is merged into ", chip(value), "."]));
  onSubmit("name", async (input) => {
    if (await save("name", { category: chosen, name: input.value }, [`category ${chosen} is named `, word(input.value), "."])) input.value = "";
  });

  views.categories = {
    refresh,
    focus: () => link()?.focus(),
    open(parameters) {
      if (parameters.get("categories")) chosen = Number(parameters.get("categories"));
      limit = MEMBERS;
      byId("member-filter").value = "";
      byId("editing").hidden = true; // its forms act on the chosen category, whose words are yet to come
      members.replaceChildren();
      refresh();
    },
  };
}
