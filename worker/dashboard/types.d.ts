// The answers of the HTTP API, as docs/openapi.yaml describes them.

type State = "ready" | "delayed" | "running" | "done" | "dead" | "cancelled";

interface Handler extends Record<State, number | null> {
  name: string | null;
  queue: string;
  lag: number | null;
  oldest_age_ms: number | null;
  workers: number | null;
  paused: boolean;
  note: string | null;
  down: string | null;
  long_job: string | null;
  long_job_age_ms: number;
}

interface Status {
  mode: string;
  handlers: Handler[];
  workers: { name: string; handlers: string[]; started: string | null; running: number | null }[];
}

interface Histogram {
  counts: number[];
  sum_us: number;
}

interface Outcomes {
  name: string;
  done: number;
  retried: number;
  dead: number;
  wait: Histogram;
  run: Histogram;
}

interface Executor {
  name: string;
  threads: number;
  active: number;
  core: number;
  max: number | null;
  queued: number;
  capacity: number | null;
  rejected: number;
}

interface Schedule {
  name: string;
  queue: string;
  cron: string | null;
  every: string | null;
  zone: string | null;
  next: (string | null)[];
}

interface Activity {
  executors: Executor[];
  handlers: Outcomes[];
  schedules: Schedule[];
}

interface Attempt {
  number: number;
  started: string | null;
  finished: string | null;
  worker: string | null;
  error: string | null;
}

interface Job {
  id: string;
  handler: string | null;
  queue: string;
  state: State;
  attempts: number;
  error: string | null;
  key: string | null;
  priority: number;
  progress: number | null;
  progress_note: string | null;
  traceparent: string | null;
  tracestate: string | null;
  created: string | null;
  due: string | null;
  finished: string | null;
  payload: string;
  payload_encoding: string;
  payload_size: number;
  result: string | null;
  result_encoding: string | null;
  result_size: number | null;
  result_dropped: boolean;
  waiting_for?: string | null;
  history?: Attempt[];
}

interface ErrorGroup {
  handler: string | null;
  error: string | null;
  count: number;
  example: string;
}

// The page's own.

type Query = Record<string, string | null | undefined>;
type Child = Node | string | null | undefined | false;

interface Column<Row> {
  title: string;
  cell: (row: Row) => Child | Child[];
  kind?: string;
}

interface Sample {
  time: number;
  status: Status;
  activity: Activity;
}

/** Loads what a view shows, and gives the function that draws it again for each new sample. */
type View = (query: Query) => Promise<(sample: Sample) => Child[] | Promise<Child[]>>;
