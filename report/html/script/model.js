"use strict";
// The report's data, its indexes, and the addresses of its places.

const LONGEST_PLACE = 32; // in a link; a longer one keeps only its last directory

class Model {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.sheets = new Map(data.files.map((sheet) => [sheet.name, sheet]));
    this.copies = groupBy(data.loops, place);
    /** @type {Map<Sheet, string[]>} */
    this.lines = new Map();
  }

  /**
   * @param {string | null} file
   * @returns {string[]} Empty without the text.
   */
  linesOf(file) {
    const sheet = this.sheets.get(file);
    if (!sheet || !sheet.text) return [];
    const lines = this.lines.get(sheet) || sheet.text.split("\n");
    this.lines.set(sheet, lines);
    return lines;
  }

  /**
   * @param {Site} site
   * @returns {Loop[]} The loops that start there, hottest first.
   */
  copiesAt(site) {
    return this.copies.get(place(site)) || [];
  }

  /**
   * @param {LoopName} name
   * @returns {Loop | undefined}
   */
  loopNamed(name) {
    return this.copiesAt(name).find(
      (loop) => loop.function === name.function && loop.inlined_into === name.inlined_into);
  }

  /**
   * @param {Loop} loop
   * @returns {string}
   */
  loopAddress(loop) {
    const copy = this.copiesAt(loop).indexOf(loop);
    return address("loop", { at: place(loop), copy: copy ? copy + 1 : null });
  }

  /**
   * @param {Loop} loop
   * @returns {Content} A link to the line that its cause blames, else to its first.
   */
  sourceLink(loop) {
    const site = [...loop.marks.filter((mark) => mark.kind === "cause"), usersSite(loop)]
      .find(({ file, line }) => file !== null && line && this.sheets.has(file));
    return site && link(lineAddress(site), "Show in source");
  }

  /**
   * @param {Site} site
   * @param {string | null} file
   * @returns {Content} As siteLink, but as "line 17" within `file`.
   */
  lineLink(site, file) {
    return site.file === file && this.sheets.has(file)
      ? link(lineAddress(site), `line ${site.line}`) : this.siteLink(site);
  }

  /**
   * @param {Site} site
   * @returns {Content} A link to the line, where the page has that file.
   */
  siteLink(site) {
    if (site.file === null || !this.sheets.has(site.file)) return place(site);
    const whole = place(site);
    const text = whole.length > LONGEST_PLACE ? whole.replace(/^.+(?=\/[^/]+\/)/, "…") : whole;
    return elementWith("a", { href: lineAddress(site), title: text !== whole && whole }, text);
  }
}

/**
 * @param {Site} site
 * @returns {string}
 */
function place(site) {
  if (site.file === null) return site.line ? `line ${site.line} of an unnamed file` : "no file";
  return site.line ? `${site.file}:${site.line}` : site.file;
}

/**
 * A loop in a system header goes by the user's call.
 * @type {(loop: Loop) => Site}
 */
const usersSite = (loop) => loop.user_call || loop;

/** @type {(loop: Loop) => string} */
const usersPlace = (loop) => place(usersSite(loop));

/**
 * @param {string} view
 * @param {Attributes} [parameters]
 * @returns {string} As "#source?file=a.c&line=17".
 */
function address(view, parameters = {}) {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) {
    if (value) query.set(key, String(value));
  }
  const text = query.toString().replace(/%2F|%3A/g, decodeURIComponent);
  return text ? `#${view}?${text}` : `#${view}`;
}

/** @type {(site: Site) => string} */
const lineAddress = (site) => address("source", { file: site.file, line: site.line });

/** @returns {{view: string, query: URLSearchParams}} */
function currentRoute() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view, query: new URLSearchParams(query.join("?")) };
}

/**
 * Keeps a choice in the address, so that it survives a reload, without adding a step to Back.
 * @param {string} view
 * @param {URLSearchParams} query
 * @returns {void}
 */
function remember(view, query) {
  history.replaceState(history.state, "", address(view, Object.fromEntries(query)));
}

/**
 * @param {string} packed Deflated JSON, in Base64.
 * @returns {Promise<Data>}
 */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = /** @type {ReadableStream<Uint8Array>} */ (new Response(bytes).body);
  return new Response(stream.pipeThrough(new DecompressionStream("deflate"))).json();
}
