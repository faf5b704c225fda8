"use strict";
// The views that are plain lists: changes, remarks, functions and problems.

/**
 * @param {Model} model
 * @param {Change} change
 * @returns {HTMLElement}
 */
function changeCard(model, change) {
  const loop = change.loop === null ? null : model.data.loops[change.loop];
  /** @type {(state: State | null) => Content} */
  const show = (state) => state && element("p", badge(state.tone, state.status),
    state.cause !== "none" && [" ", element("span.tag.cause", state.cause)]);
  return element("article.panel.change",
    element("header",
      change.share !== null && element("b", percent(change.share) || "–"),
      element("span.name",
        element("b.place", loop ? link(model.loopAddress(loop), usersPlace(loop))
          : model.siteLink(change)),
        " ", element("span.faint", loop && loop.user_call ? loop.owner : change.function)),
      element("span.verdict", element("b", change.headline),
        change.regression && badge("scalar", "regression"),
        change.accepted && badge("other", "accepted"))),
    element("div.body", loop && excerpt(model, loop, 6), element("dl.fields",
      field("Before", show(change.before)),
      field("Now", show(change.after)),
      field("Call to", change.callee && element("code", change.callee)),
      field(change.callee ? "Compiler" : "Note",
        change.reason && element("p.words", change.reason)),
      loop && [markFields(model, loop), remedyFields(loop, false)])));
}

/**
 * @param {Model} model
 * @returns {Content}
 */
function changesView(model) {
  const changes = /** @type {Changes} */ (model.data.changes);
  const { list, compared, cold, untouched, profiled, regressions_left_out: hidden } = changes;
  const regressions = list.filter((change) => change.regression).length;
  const others = list.length - regressions;
  const any = regressions + hidden > 0;
  const headline = [!any && "No regressions",
    regressions && count(regressions, "regression"),
    hidden && `${count(hidden, "regression")} left out`,
    others && count(others, any ? "other change" : "change")].filter(Boolean).join(", ");
  const cards = element("div.cards");
  return [
    element("h1", list.length || cold || untouched ? headline : "Nothing changed"),
    element("p.lead", `${count(compared, "loop")} compared. `,
      profiled && `Shares are of the ${profiled} build's time. `,
      cold > 0 && `${count(cold, "change")} left out by --min-percent. `,
      untouched > 0 && `${count(untouched, "change")} left out by --changed. `,
      "The other tabs show the new build."),
    cards, paged(cards, list, (change) => changeCard(model, change), 50),
  ];
}

/**
 * @param {Model} model
 * @param {URLSearchParams} query
 * @returns {Content}
 */
function remarksView(model, query) {
  const { files, messages, profiled } = model.data;
  const rows = files.flatMap((sheet) => {
    const heat = new Map(sheet.heat.map(([line, own, inlined]) => [line, own + inlined]));
    return sheet.remarks.map(([line, kind, topic, message, times]) => ({
      file: sheet.name, line, kind, topic, message: messages[message], times,
      share: heat.get(line) || 0,
    }));
  }).sort((a, b) => b.share - a.share);
  function draw() {
    const matches = matcher(query.get("q"));
    const shown = rows.filter((row) =>
      fitsMenus(query, { kind: row.kind, topic: row.topic, file: row.file }) &&
      matches(`${place(row)} ${row.message}`));
    return {
      summary: shownOf(shown.length, rows.length, "remark"),
      content: table([profiled ? ">Line's time" : "", "Place", "Kind", "Topic", "Message"], shown,
        (row) => [percent(row.share), element("span.place", model.siteLink(row)),
          badge(KIND_TONES[row.kind], row.kind), row.topic,
          element("span.words", row.message, row.times > 1 && ` ×${row.times}`)]),
    };
  }
  return [element("h1", "Remarks"), filteredList("remarks", query, [
    { key: "kind", label: "Kind", choices: choicesAmong(rows.map((r) => r.kind), "Any kind") },
    { key: "topic", label: "Topic", choices: choicesAmong(rows.map((r) => r.topic), "Any topic") },
    { key: "file", label: "File", choices: choicesAmong(rows.map((r) => r.file), "Any file") },
  ], draw)];
}

/** @typedef {"self" | "total" | "scalar" | "vector"} FunctionColumn */

/**
 * @param {Model} model
 * @param {FunctionTime[]} rows
 * @param {FunctionColumn} sortedBy The column with the bars.
 * @returns {Content}
 */
function functionTable(model, rows, sortedBy = "self") {
  /** @type {FunctionColumn[]} */
  const columns = rows.some((row) => row.total !== undefined)
    ? ["self", "total", "scalar", "vector"] : ["self"];
  const most = largest(rows.map((row) => row[sortedBy] || 0));
  return table([...columns.map((key) => `>${capital(key)}`), "Function", "Place"], rows, (row) => [
    ...columns.map((key) => (key !== sortedBy ? percent(row[key] || 0) : element("span.share",
      element("b", percent(row[key] || 0)), meter((row[key] || 0) / most, "other")))),
    element("code", row.name),
    element("span.place", row.file === null ? row.module : model.siteLink(row)),
  ]);
}

/**
 * @param {Model} model
 * @param {URLSearchParams} query
 * @returns {Content}
 */
function functionsView(model, query) {
  const rows = model.data.functions;
  function draw() {
    const key = /** @type {FunctionColumn} */ (query.get("sort") || "self");
    const matches = matcher(query.get("q"));
    const shown = rows.filter((row) => matches(`${row.name} ${row.module} ${row.file || ""}`))
      .sort((a, b) => (b[key] || 0) - (a[key] || 0));
    return {
      summary: shownOf(shown.length, rows.length, "function"),
      content: functionTable(model, shown, key),
    };
  }
  /** @type {Menu} */
  const order = { key: "sort", label: "Order", choices: [
    ["", "Sort by self time"], ["total", "Sort by total time"], ["scalar", "Sort by scalar time"],
  ] };
  const menus = rows[0].total === undefined ? [] : [order];
  return [element("h1", "Functions"), filteredList("functions", query, menus, draw)];
}

/**
 * @param {Model} model
 * @returns {Content}
 */
function problemsView(model) {
  return [
    element("h1", "Problems"),
    element("p.lead", "What was wrong with the inputs, and the remedy."),
    table(["Code", "Message"], model.data.problems,
      (problem) => [element("span.tag", problem.code), problem.message]),
  ];
}
