"use strict";
// The flame graph, with callers on top. Its frames are functions, inlined calls and loops.

const NARROWEST_FRAME = 0.002; // of the graph's width
const UNKNOWN_FRAME = "[unknown]";
const MOST_SCATTERED = 0.05; // of the time, for a graph that opens with its callers

/**
 * @typedef {object} Flame
 * @property {number} id
 * @property {Frame | null} frame Null for the whole run.
 * @property {Loop | null} loop
 * @property {string} label
 * @property {number} total
 * @property {number} self
 * @property {Flame | null} parent
 * @property {Flame[]} children
 */

/**
 * @param {Data} data
 * @returns {Flame[]} By id.
 */
function flameTree(data) {
  const nodes = [flameRoot()];
  for (const frame of data.frames) {
    const loop = frame.loop === null ? null : data.loops[frame.loop];
    const label = loop ? usersPlace(loop).replace(/.*\//, "") : frame.name;
    addFlame(nodes, nodes[frame.parent], { frame, loop, label, total: frame.total,
      self: frame.self });
  }
  return nodes;
}

/** @returns {Flame} */
function flameRoot() {
  return { id: 0, frame: null, loop: null, label: "all", total: 1, self: 0, parent: null,
    children: [] };
}

/**
 * @param {Flame[]} nodes
 * @param {Flame} parent
 * @param {Omit<Flame, "id" | "parent" | "children">} facts
 * @returns {Flame}
 */
function addFlame(nodes, parent, facts) {
  const node = { ...facts, id: nodes.length, parent, children: [] };
  parent.children.push(node);
  nodes.push(node);
  return node;
}

/**
 * @param {Flame} node
 * @returns {Flame[]} From the outermost caller down to it.
 */
function flamePath(node) {
  const path = [];
  for (let at = node; at.parent; at = at.parent) path.push(at);
  return path.reverse();
}

/** @type {(node: Flame) => boolean} */
const isUsersFunction = ({ frame, loop, label }) =>
  Boolean(frame && !loop && !frame.inlined && !frame.system && label !== UNKNOWN_FRAME);

/**
 * Starts each stack at the function with its innermost loop, so that a loop is one frame however
 * many threads and callers reach it. Without a loop, it starts at the user's innermost function.
 * @param {Flame[]} tree
 * @returns {Flame[]}
 */
function withoutCallers(tree) {
  const nodes = [flameRoot()];
  /** @type {Map<string, Flame>} */
  const known = new Map();
  for (const leaf of tree.slice(1)) {
    const rest = leaf.total - sum(leaf.children.map((child) => child.total));
    if (rest < 1e-9) continue;
    const path = flamePath(leaf);
    const loop = path.map((node) => Boolean(node.loop)).lastIndexOf(true);
    const outer = loop < 0 ? path : path.slice(0, loop);
    const users = outer.map(isUsersFunction).lastIndexOf(true);
    const first = users < 0 ? path.findIndex((node) => node.label !== UNKNOWN_FRAME) : users;
    let parent = nodes[0];
    for (const step of path.slice(Math.max(first, 0))) {
      const { name, module, file, line, loop: index } = /** @type {Frame} */ (step.frame);
      const key = JSON.stringify([parent.id, name, module, file, line, index]);
      parent = known.get(key) || addFlame(nodes, parent, { ...step, total: 0, self: 0 });
      known.set(key, parent);
      parent.total += rest;
    }
    parent.self += leaf.self;
  }
  nodes.forEach((node) => node.children.sort((a, b) => b.total - a.total));
  return nodes;
}

/**
 * @param {Flame[]} nodes
 * @param {(node: Flame) => boolean} fits
 * @returns {Flame[]} Those that fit and are under none that does, so that their totals add up.
 */
function outermost(nodes, fits) {
  return nodes.filter((node) => node.parent && fits(node) && !flamePath(node.parent).some(fits));
}

/**
 * @param {Flame[]} tree
 * @returns {number} The share of the user's code that is not under its commonest top function, as
 *   in worker threads and in stacks that end early.
 */
function scatteredShare(tree) {
  const tops = outermost(tree, isUsersFunction).map((node) => node.total);
  return sum(tops) - largest(tops);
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
function flameDetail(model, { frame, loop, label, total, self }) {
  if (!frame) return element("b", "The whole run");
  return [
    element("b", percent(total)), ` total, ${percent(self) || "0%"} self · `,
    loop ? [link(model.loopAddress(loop), `loop at ${usersPlace(loop)}`), " ",
      element("span.faint", loop.owner), " ", badge(loop.tone, loop.status)]
      : label === UNKNOWN_FRAME ? "an address in no known module, as where a stack was cut"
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
 * A narrow loop keeps its line's number, which tells it from its neighbours.
 * @param {Flame} node
 * @returns {Content}
 */
function frameLabel({ loop, label }) {
  const cut = label.lastIndexOf(":") + 1;
  if (!loop || !cut) return element("span.long", label);
  return [element("span.shape", `${MARKS[loop.tone]} `),
    element("span.long.file", label.slice(0, cut)), element("span", label.slice(cut))];
}

/** @type {Record<string, {label: string}>} */
const FLAME_STACKS = {
  merged: { label: "Each loop once" },
  callers: { label: "With all callers" },
};

/**
 * @param {Flame[]} tree
 * @param {string} stacks A key of FLAME_STACKS.
 * @returns {string}
 */
function stackWords(tree, stacks) {
  if (stacks === "merged") {
    return "Each stack starts at the function that holds its loop, so a loop is one frame, " +
      "whichever threads and callers reach it.";
  }
  const unknown = sum(outermost(tree, (node) => node.label === UNKNOWN_FRAME)
    .map((node) => node.total));
  return [
    scatteredShare(tree) > MOST_SCATTERED && "A loop has a frame for each way to it; the stack " +
      "of a worker thread starts in its runtime, and not in main.",
    unknown >= 0.01 && `${percent(unknown)} of the time is under ${UNKNOWN_FRAME}, where a stack ` +
      "was cut, most often in code without frame pointers; -fno-omit-frame-pointer keeps yours.",
  ].filter(Boolean).join(" ");
}

/**
 * @param {Model} model
 * @param {URLSearchParams} query
 * @param {WhenShown} whenShown
 * @returns {Content}
 */
function flameView(model, query, whenShown) {
  const tree = flameTree(model.data);
  const usual = scatteredShare(tree) > MOST_SCATTERED ? "merged" : "callers";
  const stacks = Object.keys(FLAME_STACKS).find((key) => key === query.get("stacks")) || usual;
  const nodes = stacks === "merged" ? withoutCallers(tree) : tree;
  const top = nodes[Number(query.get("zoom"))] || nodes[0];
  const detail = element("p.detail", flameDetail(model, top));
  /** @type {Map<Flame | null | undefined, HTMLElement>} */
  const buttons = new Map();
  /** @type {(node: Flame) => void} */
  const zoom = (node) =>
    location.assign(address("flame", { ...Object.fromEntries(query), zoom: node.id }));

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
    }, size > 0.01 && frameLabel(node));
    box.classList.toggle("inlined", Boolean(node.frame && node.frame.inlined));
    box.classList.toggle("marked", marked);
    box.addEventListener("click", () => zoom(node));
    box.addEventListener("keydown", (event) => steer(node, event));
    for (const event of ["focus", "mouseenter"]) {
      box.addEventListener(event, () => fill(detail, flameDetail(model, node)));
    }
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
    const found = nodes.slice(1).filter((node) => matches(node.label)).length;
    const share = sum(outermost(nodes, (node) => matches(node.label)).map((node) => node.total));
    return {
      summary: query.get("q")
        ? `${count(found, "frame")} found, ${percent(share) || "0%"} of the time` : "",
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
      "the arrow keys move, and Escape shows all. ",
    model.data.stacks ? withFlags(stackWords(tree, stacks))
      : "The profile has no stacks; 'hotloop record -g' adds callers."),
    model.data.stacks && choiceSwitch(FLAME_STACKS, stacks, (key) =>
      trail.goInPlace(address("flame", { stacks: key, q: query.get("q") }))),
    filteredList("flame", query, [], draw),
  ];
}
