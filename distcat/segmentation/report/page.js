const MOST_SHOWN = 300;
const folded = (text) => text.normalize("NFC").toLowerCase();

// Each item is isolated, so that a list of words from right to left keeps its order.
function cell(value) {
  if (typeof value === "number") return element("td.number", commas(value));
  return element("td", ...value.split(" ").flatMap((item, place) => [place ? " " : "", element("bdi", item)]));
}

function show() {
  const wanted = folded(byId("search").value.trim());
  data.forEach((rows, list) => {
    const isExact = (row) => folded(row[0]) === wanted;
    const found = wanted ? rows.filter((row) => folded(row[0]).includes(wanted)) : rows;
    const shown = [...found.filter(isExact), ...found.filter((row) => !isExact(row))].slice(0, MOST_SHOWN);
    byId(`rows-${list}`).replaceChildren(...shown.map((row) => element("tr", ...row.map(cell))));
    const notes = [wanted && `${commas(found.length)} found.`, found.length > MOST_SHOWN && `The first ${MOST_SHOWN} are shown.`];
    byId(`matched-${list}`).textContent = notes.filter(Boolean).join(" ");
  });
}

byId("search").addEventListener("input", show);
show();
