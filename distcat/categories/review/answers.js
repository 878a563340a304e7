// Everyone's answers, the newest first. Any can be retracted, also after a restart, when there is nothing to undo.
{
  const list = byId("answer-list"), rest = roving(list, "button");
  const newestAnswers = newest("answers");

  function row({ id, parts, holds, by, time }) {
    const what = () => parts.map((part, i) => (i % 2 ? word(part) : part));
    const retract = element("button", "Retract");
    retract.addEventListener("click", () =>
      inTurn(async () => {
        await request("retract", { ids: [id] });
        say(["Retracted: ", ...what()]);
        changed();
      }));
    const when = element("small", element("bdi", by ?? ""), time ? ` ${new Date(time).toLocaleString()}` : "");
    return element("tr", element("td", ...what(), holds ? "" : element("small", " (not in force)")), element("td", when), element("td", retract));
  }

  async function refresh() {
    const { answers, total } = await newestAnswers();
    const place = [...list.children].findIndex((own) => own.contains(document.activeElement));
    list.replaceChildren(...answers.map(row));
    const button = rest(list.children[Math.min(place, answers.length - 1)]?.querySelector("button"));
    if (place >= 0) button?.focus();
    const part = answers.length < total ? `, of which these are the newest ${commas(answers.length)}` : "";
    byId("answer-count").textContent = `The run holds ${counted(total, "answer")}${part}.`;
  }

  byId("export").addEventListener("click", async () => {
    const href = URL.createObjectURL(new Blob([await request("export")]));
    Object.assign(element("a"), { href, download: "answers.jsonl" }).click();
  });

  views.answers = { refresh, focus: () => byId("export").focus(), open: () => (views.answers.focus(), refresh()) };
}
