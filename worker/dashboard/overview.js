// What is moving and what is stuck, handler by handler.

import { actionButton } from "./actions.js";
import { chart, colour } from "./chart.js";
import { h } from "./dom.js";
import { count, duration, plural, roughly, sum, UNKNOWN } from "./format.js";
import { backlog, latency, throughput } from "./history.js";
import { address, aside, badge, jobLink, panel, STATES, table } from "./parts.js";
import { executors } from "./workers.js";

/** @param {string} title @param {"wait" | "run"} kind @returns {Parameters<chart>[0]} */
const latencyChart = (title, kind) => ({
  title,
  note: "mean, of the slowest handler here",
  value: (name, index) => latency(kind, name, index),
  format: duration,
  combine: (values) => Math.max(...values),
});

/** @type {Parameters<chart>[0][]} */
const CHARTS = [
  {
    title: "Throughput",
    note: "jobs done by this worker",
    value: throughput,
    format: (value) => `${roughly(value)}/s`,
    combine: sum,
  },
  { title: "Backlog", note: "jobs ready to run", value: backlog, format: roughly, combine: sum },
  latencyChart("Wait", "wait"),
  latencyChart("Run time", "run"),
];

/** @param {Handler} handler @returns {Query} */
const selection = ({ name, queue }) => (name ? { handler: name } : { queue });

/** @param {State} state @returns {Column<Handler>} */
const stateColumn = (state) => ({
  title: state,
  kind: "number",
  cell(handler) {
    const jobs = handler[state];
    if (!jobs) return aside(count(jobs));
    const href = address("jobs", { ...selection(handler), state });
    return h(state === "dead" ? "a.alarm" : "a.plain", { href }, count(jobs));
  },
});

/** @param {Status} status @param {string[]} names @returns {Column<Handler>[]} */
function columns({ mode }, names) {
  /** @type {Column<Handler>} */
  const lag = { title: "Lag", kind: "number", cell: (handler) => count(handler.lag) };
  return [
    {
      title: "Handler",
      cell: ({ name, note }) => [
        name && h(`span.swatch.${colour(names.indexOf(name))}`),
        name && h("strong", {}, name),
        note && badge(note, note === "down" ? "dead" : "warning"),
      ],
    },
    { title: "Queue", cell: (handler) => aside(handler.queue) },
    ...STATES.filter((state) => state !== "cancelled").map(stateColumn),
    ...(mode === "kafka" ? [lag] : []),
    {
      title: "Oldest",
      kind: "number",
      cell: ({ oldest_age_ms: age }) => (age ? duration(age) : aside(UNKNOWN)),
    },
    { title: "Workers", kind: "number", cell: (handler) => count(handler.workers) },
    {
      title: "Actions",
      kind: "actions",
      cell: ({ name, paused }) =>
        name && actionButton(mode, paused ? "resume" : "pause", { handler: name }),
    },
  ];
}

/** @param {Handler} handler @returns {Child[]} */
const troubles = ({ name, down, long_job: job, long_job_age_ms: age }) => [
  down && h("p.reason", {}, h("strong", {}, name), ` is down: ${down}`),
  job &&
    h("p.reason", {}, h("strong", {}, name), " has been running job ", jobLink(job), ` for ${duration(age)}`),
];

/** @type {View} */
export async function overview() {
  return ({ status, activity }) => {
    const names = status.handlers.flatMap((handler) => handler.name ?? []);
    return [
      h("div.charts", {}, ...CHARTS.map((settings) => chart(settings, names))),
      panel(
        "Handlers",
        [aside(plural(status.workers.length, "worker"))],
        h("div", {}, ...status.handlers.flatMap(troubles)),
        table(columns(status, names), status.handlers, "No handler has run, and no job waits."),
      ),
      executors(activity),
    ];
  };
}
