"use strict";
// The flame graph, with callers on top. Its frames are functions, inlined calls and loops.

const NARROWEST_FRAME = 0.002; // of the graph's width

/**
 * @typedef {object} Flame
 * @property {number} id
 * @property {Frame | null} frame Null for the whole run.
 * @property {Loop | null} loop
 * @property {string} label
 * @property {number} total
 * @property {Flame | null} parent
 * @property {Flame[]} children
 */

/**
 * @param {Data} data
 * @returns {Flame[]} By id.
 */
function flameTree(data) {
  /** @type {Flame[]} */
  const nodes = [
    { id: 0, frame: null, loop: null, label: "all", total: 1, parent: null, children: [] }];
  for (const frame of data.frames) {
    const loop = frame.loop === null ? null : data.loops[frame.loop];
    const label = loop ? `${MARKS[loop.tone]} ${place(loop).replace(/.*\//, "")}` : frame.name;
    const parent = nodes[frame.parent];
    /** @type {Flame} */
    const node = { id: nodes.length, frame, loop, label, total: frame.total, parent, children: [] };
    parent.children.push(node);
    nodes.push(node);
  }
  return nodes;
}

/**
 * @param {Flame} top The frame that fills the width, under its callers.
 * @returns {{node: Flame, left: number, size: number, depth: number}[]}
 */
function flameLayout(top) {
  const path = [];
  for (let node = top; node.parent; node = node.parent) path.push(node.parent);
  const boxes = [...path.reverse(), top].map((node, depth) => ({ node, left: 0, size: 1, depth }));
  for (let at = boxes.length - 1; at < boxes.length; at++) {
    let { left } = boxes[at];
    for (const node of boxes[at].node.children) {
      const size = node.total / top.total;
      if (size >= NARROWEST_FRAME) boxes.push({ node, left, size, depth: boxes[at].depth + 1 });
      left += size;
    }
  }
  return boxes;
}

/**
 * @param {Model} model
 * @param {Flame} node
 * @returns {Content}
 */
function flameDetail(model, { frame, loop, total }) {
  if (!frame) return element("b", "The whole run");
  return [
    element("b", percent(total)), ` total, ${percent(frame.self) || "0%"} self · `,
    loop ? [link(model.loopAddress(loop), `loop at ${place(loop)}`), " ",
      badge(loop.tone, loop.status)]
      : [element("code", frame.name), frame.inlined ? " · inlined at " : " · ",
        frame.file === null ? frame.module : model.siteLink(frame)],
  ];
}

/**
 * @param {Flame} node
 * @param {string} key
 * @returns {Flame | null | undefined}
 */
function flameNeighbour(node, key) {
  const siblings = node.parent ? node.parent.children : [];
  const at = siblings.indexOf(node);
  /** @type {Record<string, Flame | null>} */
  const moves = {
    ArrowUp: node.parent, ArrowDown: node.children[0],
    ArrowLeft: siblings[at - 1], ArrowRight: siblings[at + 1],
  };
  return moves[key];
}

/**
 * @param {Model} model
 * @param {URLSearchParams} query
 * @param {(act: () => void) => void} whenShown
 * @returns {Content}
 */
function flameView(model, query, whenShown) {
  const nodes = flameTree(model.data);
  const top = nodes[Number(query.get("zoom"))] || nodes[0];
  const detail = element("p.detail", flameDetail(model, top));
  /** @type {Map<Flame | null | undefined, HTMLElement>} */
  const buttons = new Map();
  /** @type {(node: Flame) => void} */
  const zoom = (node) => location.assign(address("flame", { zoom: node.id, q: query.get("q") }));

  /** @type {(node: Flame, event: KeyboardEvent) => void} */
  function steer(node, event) {
    if (event.key === "Escape") zoom(nodes[0]);
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const next = buttons.get(flameNeighbour(node, event.key));
    if (next) next.focus();
  }

  /** @type {(box: ReturnType<typeof flameLayout>[0], marked: boolean) => HTMLElement} */
  function frameButton({ node, left, size, depth }, marked) {
    const kind = node.loop ? node.loop.tone : !node.frame || node.frame.system ? "system" : "call";
    const words = [node.label, node.loop && node.loop.status, percent(node.total)]
      .filter(Boolean).join(", ");
    const box = elementWith(`button.frame.${kind}`, {
      "--left": left, "--size": size, "--depth": depth, type: "button", title: words,
      "aria-label": words, tabindex: node === top ? 0 : -1,
    }, size > 0.02 && node.label);
    box.classList.toggle("inlined", Boolean(node.frame && node.frame.inlined));
    box.classList.toggle("marked", marked);
    box.addEventListener("click", () => zoom(node));
    box.addEventListener("keydown", (event) => steer(node, event));
    box.addEventListener("focus", () => fill(detail, flameDetail(model, node)));
    buttons.set(node, box);
    return box;
  }

  function draw() {
    const matches = query.get("q") ? matcher(query.get("q")) : () => false;
    const boxes = flameLayout(top);
    const graph = elementWith("div.flame",
      { "--depth": largest(boxes.map((box) => box.depth)) + 1, role: "group",
        "aria-label": "Flame graph" },
      boxes.map((box) => frameButton(box, matches(box.node.label))));
    const found = nodes.filter((node) => matches(node.label)).length;
    return {
      summary: query.get("q") ? `${count(found, "frame")} found` : "",
      content: [element("div.panel", detail, graph), element("p.legend", "Loops:",
        TONES.map(([tone, label]) => badge(tone, label.toLowerCase())))],
    };
  }

  whenShown(() => {
    const box = buttons.get(top);
    if (box) box.focus({ preventScroll: !top.id });
  });
  return [
    element("h1", "Flame graph"),
    element("p.lead", "Callers are on top, and inlined calls in italics. Click or Enter zooms, " +
      "the arrow keys move, and Escape shows all. ", !model.data.stacks &&
      "The profile has no stacks; 'hotloop record -g' adds callers."),
    filteredList("flame", query, [], draw),
  ];
}
