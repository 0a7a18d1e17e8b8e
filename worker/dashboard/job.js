// One job, at each of its handlers.

import { ownButtons } from "./actions.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { count, duration, plural, UNKNOWN } from "./format.js";
import { aside, badge, briefError, moment, panel, table } from "./parts.js";

/** @type {Column<Attempt>[]} */
const ATTEMPT_COLUMNS = [
  { title: "Attempt", cell: ({ number }) => count(number) },
  { title: "Started", cell: ({ started }) => moment(started) },
  {
    title: "Took",
    cell: ({ started, finished }) =>
      started && finished ? duration(Date.parse(finished) - Date.parse(started)) : UNKNOWN,
  },
  { title: "Worker", cell: ({ worker }) => worker ?? UNKNOWN },
  {
    title: "Error",
    kind: "wide",
    cell: ({ error }) => (error ? h("span.alarm", {}, briefError(error)) : aside(UNKNOWN)),
  },
];

/** @param {Record<string, Child>} values */
function facts(values) {
  const pairs = Object.entries(values).map(
    ([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value)),
  );
  return h("dl", {}, ...pairs);
}

/** @param {string} title @param {string | null} text @param {string} note */
const block = (title, text, note = "") =>
  text && h("div.block", {}, h("h3", {}, title, aside(note)), h("pre", { tabindex: 0 }, text));

/** @param {Job} job @param {"payload" | "result"} name */
function bytes(job, name) {
  const size = plural(job[`${name}_size`] ?? 0, "byte");
  return block(name, job[name], job[`${name}_encoding`] === "base64" ? `${size}, as base64` : size);
}

/** @param {string} mode @param {Job} job */
function copy(mode, job) {
  return panel(
    job.handler ?? "No handler yet",
    ownButtons(mode, job),
    job.waiting_for && h("p.reason", {}, `Not running: ${job.waiting_for}`),
    facts({
      State: badge(job.state),
      Attempts: count(job.attempts),
      Progress: job.progress !== null && `${job.progress}% ${job.progress_note ?? ""}`,
      Due: !job.finished && job.due && moment(job.due),
      Finished: job.finished && moment(job.finished),
    }),
    block("last error", job.error),
    bytes(job, "result"),
    job.result_dropped && h("p.reason", {}, "The job is done, but its result was too large to keep."),
    table(ATTEMPT_COLUMNS, job.history ?? [], "No attempt is on record."),
  );
}

/** @type {View} */
export async function job({ id }) {
  return async ({ status }) => {
    /** @type {{jobs: Job[]}} */
    const { jobs } = await get(`jobs/${encodeURIComponent(id ?? "")}`);
    const [first] = jobs;
    const common = facts({
      Queue: first.queue,
      Created: moment(first.created),
      Key: first.key,
      Priority: first.priority !== 0 && String(first.priority),
      Trace: first.traceparent,
      "Trace state": first.tracestate,
    });
    return [
      panel(`Job ${first.id}`, [], common, bytes(first, "payload")),
      ...jobs.map((each) => copy(status.mode, each)),
    ];
  };
}
