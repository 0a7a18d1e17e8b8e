errand-producer(1)

# NAME

errand-producer - submit jobs to a queue

# SYNOPSIS

*errand-producer* [_OPTION_...] _QUEUE_ _PAYLOAD_ [*--* _COMMAND_...]

*errand-producer* [_OPTION_...] _QUEUE_ *--from* _FILE_ [*--* _COMMAND_...]

# DESCRIPTION

Submits jobs, and prints each one's id once the job is safe: after the fsync on
SQLite, and after the brokers' acknowledgement on Kafka. A _PAYLOAD_ or _FILE_
of *-* is standard input. A payload reaches its handlers byte for byte.

In memory mode there is no second process. The producer runs the configured
handlers, or _COMMAND_, itself, and exits when they are done.

An option that the mode cannot honour is refused, never ignored.

# JOB OPTIONS

*--key* _KEY_, *--key-field* _NAME_
	Jobs that share a key run one at a time, in order. The second form takes
	each job's key from a field of its row.

*--delay* _DURATION_, *--at* _TIME_
	Do not run before a duration (10s, 2h) has passed, or before an ISO 8601
	time (2030-01-31T09:00:00+09:00).

*--priority* _N_
	Higher runs first. The default is 0. SQLite only.

*--unique* _KEY_, *--unique-field* _NAME_
	A job with this key that has not started absorbs this one: its id is printed,
	and standard error says so. SQLite only.

*--then* _QUEUE_
	Submit one job to _QUEUE_ once all of these have finished. SQLite only.

*--wait*[=_HANDLER_]
	Print results instead of ids, in input order. Each retry is told on standard
	error, and so is a handler that is down.

*--outbox*
	On Kafka, store the jobs in the SQLite file, for a worker to relay.

*--traceparent* _VALUE_, *--tracestate* _VALUE_
	A W3C trace context to hand to the handlers. The default is that in
	*TRACEPARENT* and *TRACESTATE*.

# INPUT OPTIONS

*--from* _FILE_
	A job for each line, each element of a JSON array, or each row of a table, as
	a JSON object. A regular file with a bad or doubtful row submits nothing, and
	the message names the option that settles the doubt.

*--format* lines|jsonl|json|csv|tsv
	By default the file's name decides.

*--encoding* _NAME_
	Such as CP949 or UTF-16. The default is UTF-8.

*--rows-in* _NAME_
	The member of a JSON object that lists the jobs.

*--delimiter* _CHAR_|tab|none
	What stands between cells. By default a comma, semicolon, tab or bar.

*--header-line* _N_
	The line that holds the column names; 0 if there is none.

*--columns* _A,B,C_
	Names for a table with no header, or with *--header-line*, in place of its
	own. An empty name leaves that column out.

*--quotes* doubled|backslash|none
	How a quoted cell holds a quote, or that quotes are plain text.

*--odd-rows* keep|skip
	What to do with rows that look like totals, notes or a repeated header.

*--skip* _N_
	Leave out the first _N_ rows, to go on after an interruption.

# SHARED OPTIONS

*--mode*, *--config*, *--db*, *--brokers*, *--set*, *--jobs*, *--json*,
*--log-level*, *--log-format*, *--version* and *--help*, and the environment,
are those of *errand-worker*(1).

# EXIT STATUS

0 on success, 1 if a job was refused or died, 2 for wrong usage or
configuration.

# EXAMPLES

```
errand-producer mail '{"to": "kim@example.com"}' --delay 10m
errand-producer orders --from orders.csv --key-field customer
ls *.jpg | errand-producer resize --from - --mode memory -- ./resize.sh {}
```

# SEE ALSO

*errand-worker*(1)
