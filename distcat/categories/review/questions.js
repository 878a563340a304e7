// One question at a time. They come in batches, each chosen in the light of all the answers before it.
{
  const EXAMPLES = 7;
  const [newestBatch, newestExamples] = [newest("questions"), newest("lines")];
  let waiting = [], skipped = [], shown;

  async function next() {
    shown = undefined;
    if (!waiting.length) {
      byId("asked").textContent = "Choosing questions…";
      byId("choices").hidden = true;
      byId("sentence").replaceChildren();
      const skip = skipped.map(({ question }) => question.tokens[question.index]);
      const batch = await newestBatch({ skip }).catch((error) => {
        byId("asked").textContent = "No question could be fetched.";
        throw error;
      });
      if (shown) return; // an undo brought one back meanwhile
      waiting = batch;
    }
    shown = waiting[0];
    byId("choices").hidden = byId("all-examples").hidden = !shown;
    for (const id of ["sentence", "occurrences", "examples"]) byId(id).replaceChildren();
    if (!shown) return void (byId("asked").textContent = "No question is left.");
    const { question, line } = shown;
    const others = question.alternatives.length ? ` Next come ${question.alternatives.join(", ")}.` : "";
    byId("asked").replaceChildren("What is “", word(line.shown), "” here?");
    byId("occurrences").textContent = `${counted(question.count, "time")} in the corpus`;
    byId("sentence").replaceChildren(`${line.left.join(" ")} `, element("mark", line.shown), ` ${line.right.join(" ")}`);
    byId("sentence").dir = line.dir;
    byId("accept").replaceChildren(element("kbd", "Enter"), " It is ", word(question.guess));
    byId("doubt").textContent = `That is a guess, held at ${Math.round(100 * question.probability)}%.${others}`;
    byId("all-examples").href = linesAddress(question.tokens[question.index]);
    if (view === views.questions) highlightTags(question.guess, question.alternatives);
    await showExamples(shown);
  }

  async function showExamples(asked) {
    const { tokens, index } = asked.question;
    const { lines } = await newestExamples({ word: tokens[index], limit: EXAMPLES + 1 });
    if (asked !== shown) return;
    const around = ({ left, right }) => [...left.slice(-5), "", ...right.slice(0, 5)].join(" ");
    const others = lines.filter((line) => around(line) !== around(asked.line)).slice(0, EXAMPLES);
    byId("examples").replaceChildren(...(others.length ? others.map(lineOf) : [element("small", "No other line was found.")]));
  }

  const drop = (asked) => (waiting = waiting.filter((other) => other !== asked));

  function bringBack(asked) {
    skipped = skipped.filter((other) => other !== asked);
    waiting = [asked, ...drop(asked)];
    next();
  }

  async function tag(tag, isEverywhere) {
    const asked = shown;
    if (!asked) return;
    shown = undefined; // a second key cannot be meant for a question that is not yet to be seen
    const { tokens, index } = asked.question;
    const what = tagged(asked.line.shown, tag, isEverywhere);
    const [name, about] = isEverywhere ? ["tag_word", { word: tokens[index] }] : ["tag_token", { tokens, index }];
    byId("question").focus({ preventScroll: true });
    if (await save(name, { ...about, tag }, what, () => bringBack(asked))) drop(asked), next();
    else shown = asked;
  }

  function skip() {
    if (!shown) return;
    const asked = shown, what = ["the question on ", word(asked.line.shown), " is skipped."];
    skipped.push(asked);
    done.push({ ids: [], what, restore: () => bringBack(asked) });
    byId("undo").disabled = false;
    say(["For now, ", ...what]);
    byId("question").focus({ preventScroll: true });
    drop(asked);
    next();
  }

  const accept = ({ shiftKey }) => shown && tag(shown.question.guess, shiftKey);
  byId("accept").addEventListener("click", accept);
  byId("skip").addEventListener("click", skip);

  views.questions = {
    tag,
    focus: () => byId("question").focus({ preventScroll: true }),
    open() {
      this.focus();
      next();
    },
    press(event) {
      const act = { Enter: event.target.matches("a, button") ? null : accept, ArrowRight: skip }[event.key];
      act?.(event);
      return Boolean(act);
    },
  };
}
