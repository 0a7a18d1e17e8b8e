openapi: 3.1.0
info:
  title: errand worker API
  version: "1"
  description: >-
    What `errand-worker --http` serves. Times are ISO 8601 in UTC. A count that the mode cannot know
    is null. Durations are written as 250ms, 30s or 1h30m.
servers:
  - url: http://127.0.0.1:8080
security:
  - bearer: []
  - basic: []

paths:
  /v1/queues/{queue}/jobs:
    post:
      operationId: submit
      summary: Submit one job. The body is its payload.
      parameters:
        - $ref: "#/components/parameters/queueName"
        - $ref: "#/components/parameters/traceparent"
        - $ref: "#/components/parameters/tracestate"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/delay"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/priority"
        - $ref: "#/components/parameters/awaited"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/resultHandler"
        - name: unique
          in: query
          description: A job with this text that has not started absorbs this one, and gives its id.
          schema: {type: string}
          example: invoice-7
      requestBody:
        description: At most 1,000,000 bytes, of any content type.
        content:
          "*/*": {}
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Unsupported"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/queues/{queue}/batch:
    post:
      operationId: submitMany
      summary: Submit a job for each line, element or row of the body.
      description: >-
        The body is read as `errand-producer --from` reads a file, and the parameters from `format` on
        are its flags. One bad or doubtful row refuses them all. The options apply to every job.
      parameters:
        - $ref: "#/components/parameters/queueName"
        - $ref: "#/components/parameters/traceparent"
        - $ref: "#/components/parameters/tracestate"
        - $ref: "#/components/parameters/key"
        - $ref: "#/components/parameters/delay"
        - $ref: "#/components/parameters/at"
        - $ref: "#/components/parameters/priority"
        - $ref: "#/components/parameters/awaited"
        - name: then
          in: query
          description: A queue that gets one job once all of these have finished.
          schema: {type: string}
          example: report
        - name: format
          in: query
          description: The default is json for `application/json`, and else lines. `text/csv` needs it.
          schema: {enum: [lines, jsonl, json, csv, tsv]}
          example: lines
        - {name: key-field, in: query, schema: {type: string}, description: The member or column with the key.}
        - {name: unique-field, in: query, schema: {type: string}, description: The one with the unique key.}
        - {name: rows-in, in: query, schema: {type: string}, description: The member that lists the jobs.}
        - {name: delimiter, in: query, schema: {type: string}}
        - {name: header-line, in: query, schema: {type: integer, minimum: 0}}
        - {name: columns, in: query, schema: {type: string}, description: "Names, joined by commas."}
        - {name: quotes, in: query, schema: {enum: [doubled, backslash, none]}}
        - {name: odd-rows, in: query, schema: {enum: [keep, skip]}}
      requestBody:
        description: At most 10,000 jobs and 16,000,000 bytes.
        required: true
        content:
          "*/*": {}
      responses:
        "202":
          description: Every job is safe.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [ids]
                properties:
                  ids: {type: array, items: {type: string}}
                  absorbed: {type: array, items: {$ref: "#/components/schemas/Absorbed"}}
                  notes:
                    description: The titles and odd rows that were left out, if there are any.
                    type: array
                    items: {type: string}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Unsupported"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/jobs:
    get:
      operationId: listJobs
      summary: A page of jobs, with the first 200 bytes of each payload and result.
      parameters:
        - $ref: "#/components/parameters/handler"
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/error"
        - $ref: "#/components/parameters/contains"
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 50}
          example: 10
        - name: after
          in: query
          description: The `next` of the page before.
          schema: {type: string}
      responses:
        "200":
          description: A search looks at a bounded number of jobs, so a short page may have a `next`.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [jobs, examined, next]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  examined: {type: integer}
                  next: {type: [string, "null"]}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Unsupported"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/jobs/{id}:
    get:
      operationId: showJob
      summary: Each handler's copy of a job, whole, with its attempts.
      parameters:
        - $ref: "#/components/parameters/jobId"
        - $ref: "#/components/parameters/handler"
      responses:
        "200":
          description: The copies.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [jobs]
                properties:
                  jobs:
                    type: array
                    minItems: 1
                    items:
                      $ref: "#/components/schemas/Job"
                      required: [waiting_for, history]
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Unsupported"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/jobs/{id}/result:
    get:
      operationId: awaitResult
      summary: Wait for a job's outcome, by default for 30 s.
      description: In memory and Kafka modes the job must have been submitted with `awaited` or `wait`.
      parameters:
        - $ref: "#/components/parameters/jobId"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/resultHandler"
      responses:
        "200": {$ref: "#/components/responses/Outcome"}
        "202": {$ref: "#/components/responses/Accepted"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/errors:
    get:
      operationId: listErrors
      summary: Up to 5,000 dead jobs, grouped by handler and last error, commonest first.
      parameters:
        - $ref: "#/components/parameters/handler"
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/since"
      responses:
        "200":
          description: The groups. `complete` is false if there are more dead jobs.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [errors, examined, complete]
                properties:
                  examined: {type: integer}
                  complete: {type: boolean}
                  errors:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [handler, error, count, example]
                      properties:
                        handler: {type: [string, "null"]}
                        error: {type: [string, "null"]}
                        count: {type: integer}
                        example: {type: string, description: The id of one such job.}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Unsupported"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/actions/{action}:
    post:
      operationId: control
      summary: Do what the command of this name does.
      description: >-
        retry, cancel and delete need `id` or `all`. pause and resume need `handler` or `queue`.
        forget needs `handler`, and replay `handler` and `since`.
      parameters:
        - name: action
          in: path
          required: true
          schema: {enum: [retry, cancel, delete, replay, pause, resume, forget]}
        - $ref: "#/components/parameters/handler"
        - $ref: "#/components/parameters/queue"
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/error"
        - $ref: "#/components/parameters/contains"
        - name: id
          in: query
          schema: {type: array, items: {type: string}}
        - name: all
          in: query
          description: Every job that the filters match. For retry, `state` is then dead by default.
          schema: {type: boolean}
          example: true
        - name: dry-run
          in: query
          description: Count, and change nothing.
          schema: {type: boolean}
          example: true
      responses:
        "200":
          description: How many jobs, or for pause, resume and forget how many handlers.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [action, count, dry_run]
                properties:
                  action: {type: string}
                  count: {$ref: "#/components/schemas/Count"}
                  dry_run: {type: boolean}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "422": {$ref: "#/components/responses/Unsupported"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/status:
    get:
      operationId: status
      summary: The store's handlers and workers, as `errand-worker status --json` prints them.
      responses:
        "200":
          description: The status.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [mode, handlers, workers]
                properties:
                  mode: {enum: [memory, sqlite, kafka]}
                  handlers: {type: array, items: {$ref: "#/components/schemas/Handler"}}
                  workers: {type: array, items: {$ref: "#/components/schemas/Worker"}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/activity:
    get:
      operationId: activity
      summary: This worker's executors, outcomes since it started, and schedules.
      responses:
        "200":
          description: The activity.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [executors, handlers, schedules]
                properties:
                  executors: {type: array, items: {$ref: "#/components/schemas/Executor"}}
                  handlers: {type: array, items: {$ref: "#/components/schemas/Outcomes"}}
                  schedules: {type: array, items: {$ref: "#/components/schemas/Schedule"}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus.
      responses:
        "200":
          description: The text format, version 0.0.4.
          content:
            text/plain: {}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /healthz:
    get:
      operationId: health
      summary: Whether the process answers.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Healthy"}

  /readyz:
    get:
      operationId: readiness
      summary: Whether the store or broker can be reached, and the worker is not shutting down.
      security: []
      responses:
        "200":
          description: Jobs can be submitted here. The counts are of this worker's handlers.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [ok, handlers_down, handlers_with_long_jobs]
                properties:
                  ok: {const: true}
                  handlers_down: {type: integer}
                  handlers_with_long_jobs: {type: integer}
        "503": {$ref: "#/components/responses/Unavailable"}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: "Any user, with the token as the password."}

  parameters:
    queueName: {name: queue, in: path, required: true, schema: {type: string, maxLength: 100}}
    jobId: {name: id, in: path, required: true, schema: {type: string}}
    traceparent:
      name: traceparent
      in: header
      description: W3C trace context for the handler. One that is invalid or repeated is ignored.
      schema: {type: string}
    tracestate:
      name: tracestate
      in: header
      description: Goes with a valid traceparent. Several are joined, and cut to 512 characters by whole members.
      schema: {type: string}
    key:
      name: key
      in: query
      description: Jobs that share a key run one at a time, in order.
      schema: {type: string}
      example: customer-7
    delay:
      name: delay
      in: query
      description: Not before this long from now.
      schema: {type: string}
      example: 10s
    at:
      name: at
      in: query
      description: Not before this time.
      schema: {type: string, format: date-time}
      example: "2030-01-31T09:00:00+09:00"
    priority:
      name: priority
      in: query
      description: Higher runs first.
      schema: {type: integer}
      example: 5
    awaited:
      name: awaited
      in: query
      description: Keep the outcome for a later request for the result.
      schema: {type: boolean}
      example: true
    wait:
      name: wait
      in: query
      description: How long to wait for the outcome, up to 5m.
      schema: {type: string}
      example: 30s
    resultHandler:
      name: handler
      in: query
      description: Whose outcome to wait for. Without it, the answer is that of one of the queue's handlers.
      schema: {type: string}
    handler: {name: handler, in: query, schema: {type: string}, example: mail}
    queue: {name: queue, in: query, schema: {type: string}, example: mail}
    state: {name: state, in: query, schema: {$ref: "#/components/schemas/State"}, example: dead}
    since:
      name: since
      in: query
      description: Jobs submitted since this time, or this long ago.
      schema: {type: string}
      example: 2h
    error:
      name: error
      in: query
      description: Jobs whose last error is exactly this.
      schema: {type: string}
      example: no such mailbox
    contains:
      name: contains
      in: query
      description: Jobs with this text in their payload.
      schema: {type: string}
      example: order-1234

  responses:
    Accepted:
      description: The job is safe, and as far as this request saw, unfinished.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [id]
            properties:
              id: {type: string}
              absorbed: {$ref: "#/components/schemas/Absorbed"}
              wait_error: {type: string, description: Why the submitted job could not be waited for.}
    Outcome:
      description: The job has finished, well or badly.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [id, state, error, result, result_encoding, result_size]
            properties:
              id: {type: string}
              absorbed: {$ref: "#/components/schemas/Absorbed"}
              state: {enum: [done, dead, cancelled]}
              error: {type: [string, "null"], description: "Why it is dead, or why a done job has no result."}
              result_dropped: {const: true, description: "It is done, but its result was over 1,000,000 bytes."}
              result: {type: [string, "null"]}
              result_encoding: {$ref: "#/components/schemas/Encoding"}
              result_size: {type: [integer, "null"]}
    Healthy:
      description: It is.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [ok]
            properties:
              ok: {const: true}
    Invalid:
      description: A name or parameter is wrong.
      content: &error
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
    Unauthorized: {description: The token is missing or wrong., content: *error}
    Forbidden: {description: The Host or Origin is not this worker's., content: *error}
    NotFound:
      description: There is no such job, handler or action; or in memory mode, no such queue.
      content: *error
    Conflict: {description: The action was refused., content: *error}
    TooLarge: {description: Past a limit of size., content: *error}
    Unsupported: {description: This mode cannot do that., content: *error}
    Unavailable:
      description: The executor is full, the store cannot be reached, or the worker is stopping.
      headers:
        Retry-After: {required: true, schema: {type: integer}}
      content: *error

  schemas:
    Error:
      type: object
      additionalProperties: false
      required: [error]
      properties:
        error: {type: string}
        ids:
          description: For a batch, the id of each job that is safe all the same, and null for the rest.
          type: array
          items: {type: [string, "null"]}
    Absorbed:
      description: Only after a submit with a unique key. Whether an earlier job took this one's place.
      type: boolean
    Count: {type: [integer, "null"], minimum: 0}
    Time: {type: [string, "null"], format: date-time}
    State: {enum: [ready, delayed, running, done, dead, cancelled]}
    Encoding:
      description: Bytes that are not UTF-8, or hold a NUL, are given in base64.
      enum: [utf-8, base64, null]
    Job:
      type: object
      additionalProperties: false
      required: [id, handler, queue, state, attempts, error, key, priority, progress, progress_note,
                 traceparent, tracestate, created, due, finished, payload, payload_encoding,
                 payload_size, result, result_encoding, result_size, result_dropped]
      properties:
        id: {type: string}
        handler: {type: [string, "null"], description: Null while nobody handles the queue.}
        queue: {type: string}
        state: {$ref: "#/components/schemas/State"}
        attempts: {type: integer}
        error: {type: [string, "null"]}
        key: {type: [string, "null"]}
        priority: {type: integer}
        progress: {type: [integer, "null"], description: Percent.}
        progress_note: {type: [string, "null"]}
        traceparent: {type: [string, "null"]}
        tracestate: {type: [string, "null"]}
        created: {$ref: "#/components/schemas/Time"}
        due: {$ref: "#/components/schemas/Time"}
        finished: {$ref: "#/components/schemas/Time"}
        payload: {type: string}
        payload_encoding: {$ref: "#/components/schemas/Encoding"}
        payload_size: {type: integer, description: Bytes in the whole payload.}
        result: {type: [string, "null"]}
        result_encoding: {$ref: "#/components/schemas/Encoding"}
        result_size: {type: [integer, "null"]}
        result_dropped: {type: boolean, description: "It is done, but its result was over 1,000,000 bytes."}
        waiting_for: {type: [string, "null"], description: Why an unfinished job is not running.}
        history:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [number, started, finished, worker, error]
            properties:
              number: {type: integer}
              started: {$ref: "#/components/schemas/Time"}
              finished: {$ref: "#/components/schemas/Time"}
              worker: {type: [string, "null"]}
              error: {type: [string, "null"]}
    Handler:
      type: object
      additionalProperties: false
      required: [name, queue, ready, delayed, running, done, dead, cancelled, lag, oldest_age_ms,
                 workers, paused, note, down, long_job, long_job_age_ms]
      properties:
        name: {type: [string, "null"], description: Null for a queue that nobody handles.}
        queue: {type: [string, "null"]}
        ready: {$ref: "#/components/schemas/Count"}
        delayed: {$ref: "#/components/schemas/Count"}
        running: {$ref: "#/components/schemas/Count"}
        done: {$ref: "#/components/schemas/Count"}
        dead: {$ref: "#/components/schemas/Count"}
        cancelled: {$ref: "#/components/schemas/Count"}
        lag: {$ref: "#/components/schemas/Count"}
        oldest_age_ms: {$ref: "#/components/schemas/Count"}
        workers: {$ref: "#/components/schemas/Count"}
        paused: {type: boolean}
        note: {enum: [no handler, paused, no worker, down, long job, null]}
        down: {type: [string, "null"], description: Why a worker cannot reach the handler's code.}
        long_job: {type: [string, "null"], description: The id of a job that has run unusually long.}
        long_job_age_ms: {type: integer, description: How long that job has run; 0 if there is none.}
    Worker:
      type: object
      additionalProperties: false
      required: [name, handlers, started, running]
      properties:
        name: {type: string}
        handlers: {type: array, items: {type: string}}
        started: {$ref: "#/components/schemas/Time"}
        running: {$ref: "#/components/schemas/Count"}
    Executor:
      type: object
      additionalProperties: false
      required: [name, threads, active, core, max, queued, capacity, completed, rejected]
      properties:
        name: {type: string}
        threads: {type: integer}
        active: {type: integer}
        core: {type: integer}
        max: {type: [integer, "null"], description: Null for no limit.}
        queued: {type: integer}
        capacity: {type: [integer, "null"], description: Null for no limit.}
        completed: {type: integer}
        rejected: {type: integer}
    Histogram:
      type: object
      additionalProperties: false
      required: [bounds_us, counts, sum_us]
      properties:
        bounds_us: {type: array, items: {type: integer}}
        counts:
          description: How many values fell up to each bound, and last those above all of them.
          type: array
          items: {type: integer}
        sum_us: {type: integer}
    Outcomes:
      type: object
      additionalProperties: false
      required: [name, done, retried, dead, cancelled, wait, run]
      properties:
        name: {type: string}
        done: {type: integer}
        retried: {type: integer}
        dead: {type: integer}
        cancelled: {type: integer}
        wait: {$ref: "#/components/schemas/Histogram"}
        run: {$ref: "#/components/schemas/Histogram"}
    Schedule:
      type: object
      additionalProperties: false
      required: [name, queue, cron, every, zone, next]
      properties:
        name: {type: string}
        queue: {type: string}
        cron: {type: [string, "null"]}
        every: {type: [string, "null"]}
        zone: {type: [string, "null"]}
        next: {type: array, items: {$ref: "#/components/schemas/Time"}}
