// Measures each frame, which holds one report, and lists what a reader would find wrong with it.

function* texts(page) {
  const walker = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.data.trim() && node.parentElement.checkVisibility()) yield node;
  }
}

// Words and numbers that run over two lines. A hyphen or a slash is a fair place to wrap.
function* broken(page) {
  for (const node of texts(page)) {
    for (const word of node.data.matchAll(/[\p{L}\d]+([.,]\d+)*%?/gu)) {
      const range = page.createRange();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      const tops = [...range.getClientRects()].filter((it) => it.width > 0).map((it) => it.top);
      if (Math.max(...tops) - Math.min(...tops) > 4) yield `"${word[0]}" is broken`;
    }
  }
}

// WCAG's relative luminance of an rgb() colour.
function luminance(colour) {
  const linear = (it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = colour.match(/[\d.]+/g).map((it) => linear(it / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function* faults(frame) {
  const page = frame.contentDocument;
  const all = (selector) => [...page.querySelectorAll(selector)];
  const style = (element) => frame.contentWindow.getComputedStyle(element);
  yield* broken(page);
  if (page.documentElement.scrollWidth > page.documentElement.clientWidth) yield "it scrolls sideways";
  for (const tile of all(".tiles div")) {
    const figure = tile.querySelector("b");
    if (figure.scrollWidth > figure.clientWidth) yield `"${figure.textContent}" leaves its tile`;
  }
  if (page.querySelector(".fit").getBoundingClientRect().bottom > frame.clientHeight) {
    yield "the first screen does not say whether it fits a chip";
  }
  for (const table of all("table.sum")) {
    const bytes = [...table.querySelectorAll("td.number")].map((it) => +it.textContent.replaceAll(",", ""));
    if (bytes.pop() !== bytes.reduce((sum, it) => sum + it)) yield "the parts do not add up";
  }
  const [links, sections] = [all("nav a").map((it) => it.getAttribute("href")), all("section[id]")];
  if (`${links}` !== `${sections.map((it) => "#" + it.id)}`) yield "the contents are not the sections";
  if (all("img").some((it) => !it.naturalWidth)) yield "a picture does not load";
  for (const selector of frame.dataset.shows.split(",")) {
    if (!page.querySelector(selector)) yield `it has no ${selector}`;
  }

  const paper = luminance(style(sections[0]).backgroundColor);
  if (paper < 0.5 !== (frame.style.colorScheme === "dark")) yield "it has the other theme";
  for (const { parentElement: element, data } of texts(page)) {
    if (element.closest(".matrix td")) continue;
    const ink = luminance(style(element)[element.closest("svg") ? "fill" : "color"]);
    if ((Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05) < 4.5) yield `"${data}" is faint`;
  }
}

addEventListener("load", () => {
  const frames = [...document.querySelectorAll("iframe")];
  const found = frames.flatMap((frame) => [...new Set(faults(frame))].map((it) => `${frame.title}: ${it}`));
  const lines = [`${frames.length} views, ${found.length} faults`, ...found];
  document.getElementById("found").textContent = lines.join("\n");
});
