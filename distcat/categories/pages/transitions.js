// The map of transitions. It shows a square of `span` rows and columns, which follows the chosen cell.
// Returns a function that draws it with the colours and names of the moment, and with new counts if it is given any.
function transitionMap() {
  const SIDE = 700, MARGIN = 44, READABLE = 21, CLOSEST = 8;
  const canvas = Object.assign(byId("heat"), { width: MARGIN + SIDE, height: MARGIN + SIDE });
  const pickers = [byId("source"), byId("target")];
  const size = data.order.length + 1;
  const shades = Object.assign(element("canvas"), { width: size, height: size });
  const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
  let span = size, corner = [0, 0], chosen, transitions, totals;

  function load(rows) {
    const image = new ImageData(size, size);
    [transitions, totals] = [rows, rows.map(([, counts]) => counts.reduce((sum, count) => sum + count, 0))];
    rows.forEach(([columns, counts], row) => {
      counts.forEach((count, i) => {
        if (i) columns[i] += columns[i - 1]; // from steps to places
        image.data.set([22, 62, 145, 20 + 310 * Math.sqrt(count / totals[row])], 4 * (row * size + columns[i]));
      });
    });
    shades.getContext("2d").putImageData(image, 0, 0);
    const [columns, counts] = rows[0];
    chosen ??= [0, columns[counts.indexOf(Math.max(...counts))] ?? 0];
  }

  function draw() {
    const pen = canvas.getContext("2d"), scale = SIDE / span;
    pen.clearRect(0, 0, canvas.width, canvas.height);
    Object.assign(pen, { imageSmoothingEnabled: scale < 1, textAlign: "center", textBaseline: "middle" });
    pen.font = `${Math.min(0.6 * scale, 22)}px system-ui, sans-serif`;
    pen.drawImage(shades, corner[1], corner[0], span, span, MARGIN, MARGIN, SIDE, SIDE);
    for (let step = 0; step < span; step++) {
      const start = MARGIN + step * scale;
      [[0, start, MARGIN, scale], [start, 0, scale, MARGIN]].forEach(([x, y, width, height], axis) => {
        const category = data.order[corner[axis] + step];
        pen.fillStyle = category === undefined ? "#eceef1" : `hsl(${hue(category)} 70% 86%)`;
        pen.fillRect(x, y, width, height);
        pen.fillStyle = "#1c2430";
        if (scale >= 24) pen.fillText(category ?? "∎", x + width / 2, y + height / 2, width - 4);
      });
    }
    const [y, x] = chosen.map((place, axis) => MARGIN + (place - corner[axis]) * scale);
    Object.assign(pen, { strokeStyle: "#d1452e", lineWidth: 4 }).strokeRect(x, y, scale, scale);
    byId("zoom-in").disabled = span <= CLOSEST;
    byId("zoom-out").disabled = span === size;
    canvas.dataset.span = span;
  }

  function read([row, column]) {
    const label = (place) => (place < size - 1 ? chip(data.order[place]) : "the sentence's edge");
    const count = transitions[row][1][transitions[row][0].indexOf(column)];
    const figure = count ? ` ${percent(count / totals[row])} of the time ` : " never ";
    const evidence = element("small", `(${commas(count ?? 0)} of ${commas(totals[row])})`);
    byId("cell").replaceChildren("After ", label(row), " comes ", label(column), figure, evidence);
  }

  function choose(cell, wanted = span) {
    const before = span;
    span = clamp(Math.round(wanted), Math.min(CLOSEST, size), size);
    chosen = cell.map((place) => clamp(place, 0, size - 1));
    corner = chosen.map((place, axis) => {
      const start = span === before ? clamp(corner[axis], place - span + 1, place) : place - (span >> 1);
      return clamp(start, 0, size - span);
    });
    pickers.forEach((picker, axis) => (picker.value = chosen[axis]));
    read(chosen);
    draw();
  }

  const chooseClosely = (cell) => choose(cell, span > 2.5 * READABLE ? READABLE : span);

  function cellAt({ offsetX, offsetY }) {
    const steps = [offsetY, offsetX].map((offset) => (((offset * canvas.width) / canvas.clientWidth - MARGIN) * span) / SIDE);
    return steps.map((step, axis) => corner[axis] + clamp(Math.floor(step), 0, span - 1));
  }

  canvas.addEventListener("keydown", (event) => {
    const moves = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
    Object.assign(moves, { PageUp: [-span, 0], PageDown: [span, 0], Home: [0, -size], End: [0, size] });
    const move = moves[event.key], zoom = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(move || zoom)) return;
    event.preventDefault();
    if (move) chooseClosely(chosen.map((place, axis) => place + move[axis]));
    else choose(chosen, span * zoom);
  });
  canvas.addEventListener("mousemove", (event) => read(cellAt(event)));
  canvas.addEventListener("mouseleave", () => read(chosen));
  canvas.addEventListener("click", (event) => chooseClosely(cellAt(event)));
  byId("zoom-in").addEventListener("click", () => choose(chosen, span / 2));
  byId("zoom-out").addEventListener("click", () => choose(chosen, span * 2));
  for (const picker of pickers) picker.addEventListener("change", () => chooseClosely(pickers.map(({ value }) => Number(value))));

  return (rows) => {
    if (rows) load(rows);
    const places = [...data.order.keys()].sort((a, b) => data.order[a] - data.order[b]);
    for (const picker of pickers) {
      picker.replaceChildren(...places.map((place) => categoryOption(data.order[place], place)), new Option("the edge", size - 1));
    }
    choose(chosen);
  };
}
