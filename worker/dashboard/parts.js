// The pieces that several views are made of.

import { search } from "./api.js";
import { h } from "./dom.js";
import { gist, relative, UNKNOWN } from "./format.js";

/** @type {State[]} */
export const STATES = ["ready", "delayed", "running", "done", "dead", "cancelled"];

/** @param {string} view @param {Query} query */
export const address = (view, query = {}) => `#/${view}${search(query)}`;

/** @param {string} id */
export const jobLink = (id) => h("a.code", { href: address("job", { id }) }, id);

/** @param {string} text @param {string} tone */
export const badge = (text, tone = text) => h(`span.badge.${tone}`, {}, text);

/** @param {string} text */
export const aside = (text) => h("span.muted", {}, text);

/** An error in a table's cell, which shows the whole of it when pointed at. @param {string} error */
export const briefError = (error) => h("span.code", { title: error }, gist(error));

/** @param {string} label @param {() => unknown} onclick */
export const button = (label, onclick) => h("button", { type: "button", onclick }, label);

/** @param {string | null} time */
export const moment = (time) =>
  time ? h("time", { datetime: time, title: time }, relative(time)) : UNKNOWN;

/** @param {string} title @param {Child[]} tools @param {Child[]} content */
export function panel(title, tools, ...content) {
  const heading = h("div.heading", {}, h("h2", {}, title), h("div.tools", {}, ...tools));
  return h("section.panel", {}, heading, ...content);
}

/**
 * @template Row
 * @param {Column<Row>[]} columns @param {Row[]} rows @param {string} whenEmpty
 */
export function table(columns, rows, whenEmpty) {
  if (!rows.length) return h("p.empty", {}, whenEmpty);
  const headings = columns.map(({ title, kind = "" }) => h(`th.${kind}`, { scope: "col" }, title));
  const lines = rows.map((row) => {
    const cells = columns.map(({ title, cell, kind = "" }) =>
      h(`td.${kind}`, { "data-title": title }, ...[cell(row)].flat()),
    );
    return h("tr", {}, ...cells);
  });
  const body = h("table", {}, h("thead", {}, h("tr", {}, ...headings)), h("tbody", {}, ...lines));
  return h("div.scroll", {}, body);
}
