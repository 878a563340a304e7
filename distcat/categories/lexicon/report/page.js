const classes = data.order.length;
const drawMap = transitionMap(data.transitions);

function showCut() {
  const count = Number(byId("cut").value);
  byId("kept").textContent = `${count} ${count > 1 ? "classes keep" : "class keeps"} ${data.kept[count - 1]}%`;
  byId("tree-cut").setAttribute("d", `M${count - 0.5} 0V${classes}`);
  byId("curve-cut").setAttribute("d", `M${(100 * (count - 1)) / (classes - 1)} 0V100`);
}

function colourCut() {
  colourGroups(Number(byId("cut").value));
  drawMap();
}

byId("cut").addEventListener("input", showCut);
byId("cut").addEventListener(classes > 100 ? "change" : "input", colourCut);
showCut();
colourCut();

wordSearch({
  details: ([, , shares]) => shares.map(([category, share]) => element("span", chip(category), element("small", ` ${share}%`))),
  choose([, , [[category]]]) {
    location.assign(`#c${category}`);
    byId(`c${category}`).focus({ preventScroll: true });
  },
  advice: "Try distcat lookup.",
});
