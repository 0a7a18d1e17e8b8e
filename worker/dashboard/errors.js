// Dead jobs, grouped by their last error.

import { jobButtons } from "./actions.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { count, plural, UNKNOWN } from "./format.js";
import { address, aside, briefError, jobLink, panel, table } from "./parts.js";

/** @param {string} mode @returns {Column<ErrorGroup>[]} */
const columns = (mode) => [
  {
    title: "Jobs",
    kind: "number",
    cell: ({ handler, error, count: jobs }) =>
      h("a.alarm", { href: address("jobs", { state: "dead", handler, error }) }, count(jobs)),
  },
  { title: "Handler", cell: ({ handler }) => h("strong", {}, handler ?? UNKNOWN) },
  { title: "Error", kind: "wide", cell: ({ error }) => (error ? briefError(error) : UNKNOWN) },
  { title: "Example", cell: ({ example }) => jobLink(example) },
  {
    title: "Actions",
    kind: "actions",
    // Without an error to match, the filter would take the handler's other dead jobs too.
    cell: ({ handler, error }) => error && jobButtons(mode, "dead", { handler, error, all: "true" }),
  },
];

/** @type {View} */
export async function errors() {
  const { errors: groups, examined, complete } = await get("errors");
  return ({ status }) => [
    panel(
      "Dead jobs by error",
      [!complete && aside(`Counted among ${plural(examined, "dead job")}; there are more.`)],
      table(columns(status.mode), groups, "No job is dead."),
    ),
  ];
}
