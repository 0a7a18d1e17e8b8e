// Jobs by state. The list holds still until it is asked for again, so rows do not move underfoot.

import { jobButtons, ownButtons } from "./actions.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { count, plural, total, UNKNOWN } from "./format.js";
import { address, aside, briefError, button, jobLink, moment, panel, STATES, table } from "./parts.js";

/** @param {Status} status @param {Query} filter */
function tabs(status, filter) {
  const { handler, queue, contains } = filter;
  const rows = status.handlers.filter(
    (row) => (!handler || row.name === handler) && (!queue || row.queue === queue),
  );
  const links = STATES.map((state) =>
    h(
      `a.${state}`,
      {
        href: address("jobs", { state, handler, queue, contains }),
        "aria-current": state === filter.state && "page",
      },
      h("span", {}, state),
      h("strong", {}, count(total(rows.map((row) => row[state])))),
    ),
  );
  return h("nav.states", { "aria-label": "States" }, ...links);
}

/** @param {string} target */
function go(target) {
  if (location.hash === target) dispatchEvent(new Event("changed"));
  else location.hash = target;
}

/** @param {Status} status @param {Query} filter */
function searchForm(status, filter) {
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    const fields = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
    go(address("jobs", { ...filter, .../** @type {Query} */ (Object.fromEntries(fields)) }));
  }
  const options = status.handlers.map(
    ({ name }) => name && h("option", { selected: name === filter.handler }, name),
  );
  return h(
    "form.search",
    { role: "search", onsubmit },
    h(
      "select",
      { name: "handler", "aria-label": "Handler" },
      h("option", { value: "" }, "All handlers"),
      ...options,
    ),
    h("input", {
      type: "search",
      name: "contains",
      value: filter.contains ?? "",
      placeholder: "Text in the payload",
      "aria-label": "Text in the payload",
    }),
    h("button.primary", {}, "Search"),
    ...["queue", "error"].map((name) => {
      const href = address("jobs", { ...filter, [name]: null });
      return filter[name] && h("a.chip", { href }, `✕ ${name}: ${filter[name]}`);
    }),
  );
}

/** @param {Job} job */
const preview = (job) =>
  job.payload_encoding === "utf-8"
    ? h("span.code", {}, job.payload)
    : aside(`${plural(job.payload_size, "byte")} of binary data`);

/** @param {string} mode @returns {Column<Job>[]} */
const columns = (mode) => [
  { title: "Job", cell: (job) => jobLink(job.id) },
  { title: "Handler", cell: (job) => job.handler ?? aside(`${UNKNOWN} (queue ${job.queue})`) },
  {
    title: "Payload",
    kind: "wide",
    cell: (job) => [
      h("div.clip", {}, preview(job)),
      job.error && h("div.clip.alarm", {}, briefError(job.error)),
    ],
  },
  { title: "Attempts", kind: "number", cell: (job) => count(job.attempts) },
  { title: "Created", cell: (job) => moment(job.created) },
  { title: "Actions", kind: "actions", cell: (job) => ownButtons(mode, job) },
];

/** @param {{examined: number, next: string | null}} page @param {Query} filter */
function footer({ examined, next }, filter) {
  const searched = filter.contains || filter.error;
  const reach = `Looked at ${plural(examined, "job")}${next ? "" : ", and reached the end"}.`;
  const href = address("jobs", { ...filter, after: next });
  return h(
    "footer",
    {},
    aside(searched ? reach : ""),
    next && h("a", { href }, searched ? "Look further →" : "Next page →"),
  );
}

/** @type {View} */
export async function jobs({ handler, queue, contains, error, after, ...query }) {
  const state = STATES.find((name) => name === query.state) ?? "ready";
  const filter = { state, handler, queue, contains, error };
  // A mode that cannot list one state must still offer the others.
  const page = await get("jobs", { ...filter, after }).catch((/** @type {Error} */ failure) => ({
    jobs: [],
    examined: 0,
    problem: failure.message,
  }));
  return ({ status }) => [
    tabs(status, filter),
    panel(
      `${state[0].toUpperCase()}${state.slice(1)} jobs`,
      [
        button("Refresh", () => go(location.hash)),
        ...(page.jobs.length ? jobButtons(status.mode, state, { ...filter, all: "true" }) : []),
      ],
      searchForm(status, filter),
      table(columns(status.mode), page.jobs, page.problem ?? "No job matches."),
      !page.problem && footer(page, filter),
    ),
  ];
}
