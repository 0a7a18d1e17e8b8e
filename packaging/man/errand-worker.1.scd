errand-worker(1)

# NAME

errand-worker - run jobs, and inspect and mend their queues

# SYNOPSIS

*errand-worker* [_OPTION_...]

*errand-worker* [_OPTION_...] *--queue* _QUEUE_ *--* _PROGRAM_...

*errand-worker* _COMMAND_ [_OPTION_...]

# DESCRIPTION

Without a command, runs every configured handler until SIGTERM, which gives
running jobs *await-termination* to finish. A second signal stops it at once.
SIGHUP reloads the configuration; if that has a mistake, the old one goes on.

The second form needs no configuration file. _PROGRAM_ gets each payload on its
standard input, and in place of each *{}* in its arguments. Its output is the
job's result. Exit status 0 means done, 65 give up, and any other retry.

*--handler* _NAME_
	Run only this configured handler. Repeatable.

*--until-empty*
	Exit once nothing is ready, running or to be retried within a minute.

*--http* [_HOST_:]_PORT_
	Serve the job API, the dashboard, /metrics, /healthz and /readyz.

*--http-host* _NAME_
	Also answer to this host name. Repeatable.

*-j*, *--jobs* _N_
	How many jobs the default executor runs at once.

# COMMANDS

*status* [*-w*, *--watch*]
	Count each handler's jobs, and list the workers.

*list* [_FILTER_...] [*--limit* _N_] [*--after* _MARK_] [*--by-error*]
	List jobs, or count the dead jobs of each error.

*show* _ID_ [*--handler* _NAME_]
	Show a job, its attempts, and why it is not running.

*retry* _ID_... | *--all* [_FILTER_...]
	Give dead or cancelled jobs a fresh set of attempts, and make delayed ones
	due now. *--all* takes the dead jobs, unless *--state* names others.

*cancel* _ID_... | *--all* [_FILTER_...]
	Cancel unfinished jobs. A running one is asked to stop.

*delete* _ID_... | *--all* [_FILTER_...]
	Remove jobs that are not running.

*pause*, *resume* _HANDLER_ | *--queue* _NAME_
	Stop every worker from starting a handler's jobs, or let them again.

*replay* *--handler* _NAME_ *--since* _TIME_
	Run a handler's kept jobs again: done, dead and cancelled ones.

*forget* _HANDLER_
	Drop a retired handler with its jobs.

*backup* _FILE_
	Copy the SQLite store to a file, while it is in use.

*restore* _FILE_
	Put such a copy back. Nothing needs to be stopped.

*check*
	Check the configuration, and print each schedule's next runs.

The filters are *--handler* _NAME_, *--queue* _NAME_, *--state* _STATE_ (ready,
delayed, running, done, dead or cancelled), *--error* _TEXT_, *--contains*
_TEXT_ and *--since* _TIME_. With *--dry-run*, a command that changes jobs only
counts them. A _TIME_ is as in 2030-01-31T09:00:00Z, or as in 2h for that long
ago.

In memory mode only *check* works. On Kafka *cancel*, *pause*, *resume*,
*backup* and *restore* are refused, and *retry* and *delete* take dead jobs only.

# SHARED OPTIONS

A flag overrides the environment, which overrides the file.

*--mode* memory|sqlite|kafka
	Where jobs are kept. The default is sqlite.

*--config* _FILE_
	The settings. The default is ./errand.yaml or ./errand.yml, if it exists.

*--db* _FILE_
	The SQLite file. The default is ./errand.db.

*--brokers* _LIST_
	The Kafka brokers, as host:port,...

*--set* _KEY_=_VALUE_
	Override a setting, such as handlers.mail.timeout=1m. Repeatable.

*--json*
	Print results as JSON.

*--log-level* debug|info|warning|error, *--log-format* text|json
	What goes to standard error, and how.

*--version*, *-h*, *--help*
	Print the version, or the options with examples.

# ENVIRONMENT

*ERRAND_MODE*, *ERRAND_CONFIG*, *ERRAND_DB*, *ERRAND_BROKERS*, *ERRAND_LOG_LEVEL*, *ERRAND_LOG_FORMAT*
	Stand for the flags of the same names.

*ERRAND_DURABILITY*, *ERRAND_KEEP*, *ERRAND_AWAIT_TERMINATION*, *ERRAND_SHARE_DB*, *ERRAND_HTTP_ADDRESS*, *ERRAND_KAFKA_PREFIX*, *ERRAND_KAFKA_PARTITIONS*, *ERRAND_KAFKA_OUTBOX*
	Stand for the settings of the same names, such as kafka.prefix.

*ERRAND_HTTP_TOKEN*
	The token that HTTP clients must send. If none is set, one is generated and
	logged.

A handler's program gets *ERRAND_JOB_ID*, *ERRAND_QUEUE*, *ERRAND_ATTEMPT* and
*ERRAND_KEY*, and *TRACEPARENT* and *TRACESTATE* if the job has them.

# EXIT STATUS

0 on success, 1 if the work failed or was refused, 2 for wrong usage or
configuration.

# EXAMPLES

```
errand-worker --queue resize -j 8 -- ./resize.sh {}
errand-worker list --state dead --handler mail
errand-worker retry --all --handler mail
```

# SEE ALSO

*errand-producer*(1)
