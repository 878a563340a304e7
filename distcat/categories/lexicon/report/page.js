const classes = data.order.length;
const drawMap = transitionMap();

function showCut() {
  const count = Number(byId("cut").value);
  byId("kept").textContent = `${count} ${count > 1 ? "classes keep" : "class keeps"} ${data.kept[count - 1]}%`;
  byId("tree-cut").setAttribute("d", `M${count - 0.5} 0V${classes}`);
  byId("curve-cut").setAttribute("d", `M${(100 * (count - 1)) / (classes - 1)} 0V100`);
}

function colourCut(transitions) {
  colourGroups(Number(byId("cut").value));
  drawMap(transitions);
}

byId("cut").addEventListener("input", showCut);
byId("cut").addEventListener(classes > 100 ? "change" : "input", () => colourCut());
showCut();
colourCut(data.transitions);

// Far cards get their true heights only as they come into view, which shifts the one that was jumped to.
function settleOnCard() {
  const card = document.querySelector("article:target:nth-child(n + 90)");
  if (!card) return;
  const place = [...card.parentNode.children].indexOf(card);
  for (const near of [...card.parentNode.children].slice(Math.max(place - 24, 0), place + 24)) near.style.contentVisibility = "visible";
  card.scrollIntoView();
}
addEventListener("hashchange", settleOnCard);
addEventListener("load", settleOnCard);

wordSearch({
  details: ([, , shares, tag]) => [
    ...shares.map(([category, share]) => element("span", chip(category), element("small", ` ${share}%`))),
    ...(tag ? [tagBadge(...tag)] : []),
  ],
  choose([, , [[category]]]) {
    location.assign(`#c${category}`);
    byId(`c${category}`).focus({ preventScroll: true });
  },
  advice: "Try distcat lookup.",
});
