openapi: 3.0.3
info:
  title: Bole
  description: Search over an SQL table, and over logs. Every node answers every route.
  version: "1"
  license: {name: Apache-2.0}
security: [{bearer: []}, {}]
paths:
  /search:
    get:
      operationId: shortSearch
      summary: Every matching person in a city, streamed, best first.
      parameters:
        - {name: query, in: query, required: true, schema: {type: string}}
        - {name: city, in: query, required: true, schema: {type: string}}
        - {name: gender, in: query, schema: {type: string}}
        - {name: degree, in: query, schema: {type: string}}
      responses:
        "200":
          description: The matches.
          headers:
            X-Missing-Shards:
              description: The shards that are left out, parted by commas. Absent if there are none.
              schema: {type: string}
            X-Behind-Shards: {$ref: "#/components/headers/Behind"}
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/User"}}
        default: {$ref: "#/components/responses/Text"}
  /v1/collections:
    get:
      operationId: listCollections
      summary: Each collection with its fields and record count.
      responses:
        "200":
          description: The collections.
          content:
            application/json:
              schema:
                type: object
                required: [collections]
                properties:
                  collections: {type: array, items: {$ref: "#/components/schemas/Collection"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/collections/{name}/search:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: search
      summary: A page of matches, with the exact total and facets.
      parameters:
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/match"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/ignore"
        - $ref: "#/components/parameters/fields"
        - $ref: "#/components/parameters/allow_partial"
        - {name: limit, in: query, schema: {$ref: "#/components/schemas/Limit"}}
        - {name: offset, in: query, schema: {$ref: "#/components/schemas/Offset"}}
        - {name: distinct, in: query, description: An enum of whose every value only the first hit is kept., schema: {type: string}}
        - {name: cursor, in: query, description: A reply's next_cursor., schema: {type: string}}
        - {name: facets, in: query, explode: false, schema: {$ref: "#/components/schemas/Names"}}
        - {name: facet_limit, in: query, schema: {$ref: "#/components/schemas/Limit"}}
        - {name: crop, in: query, schema: {$ref: "#/components/schemas/Crop"}}
        - {name: highlight, in: query, schema: {$ref: "#/components/schemas/Highlight"}}
      responses:
        "200": {$ref: "#/components/responses/Search"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: searchByBody
      summary: The same search, with the parameters in a JSON body.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Search"}
      responses:
        "200": {$ref: "#/components/responses/Search"}
        default: {$ref: "#/components/responses/Error"}
  /v1/search:
    post:
      operationId: searchMany
      summary: Several searches, each with its own reply or error.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [searches]
              properties:
                searches: {type: array, maxItems: 20, items: {$ref: "#/components/schemas/Search"}}
      responses:
        "200":
          description: One result for each search, in order.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results: {type: array, items: {oneOf: [{$ref: "#/components/schemas/Page"}, {$ref: "#/components/schemas/Failure"}]}}
        default: {$ref: "#/components/responses/Error"}
  /v1/collections/{name}/suggest:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: suggest
      summary: Ways to finish the last term of a query.
      parameters:
        - {name: q, in: query, description: "A query whose last term starts a word, in writing, pinyin or initials.", schema: {type: string}}
        - $ref: "#/components/parameters/match"
        - $ref: "#/components/parameters/filter"
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 1000, default: 10}}
        - $ref: "#/components/parameters/allow_partial"
      responses:
        "200":
          description: Whole queries, each with the total that it finds.
          content:
            application/json:
              schema:
                type: object
                required: [suggestions, missing_shards]
                properties:
                  suggestions: {$ref: "#/components/schemas/Counts"}
                  missing_shards: {$ref: "#/components/schemas/MissingShards"}
                  behind_shards: {$ref: "#/components/schemas/BehindShards"}
        default: {$ref: "#/components/responses/Error"}
  /v1/collections/{name}/export:
    parameters: [{$ref: "#/components/parameters/name"}]
    get:
      operationId: export
      summary: Every match, streamed. The connection breaks if a shard is lost midway.
      parameters:
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/match"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/ignore"
        - $ref: "#/components/parameters/fields"
        - {name: format, in: query, schema: {type: string, enum: [csv, jsonl], default: csv}}
      responses:
        "200":
          description: The records.
          headers:
            X-Behind-Shards: {$ref: "#/components/headers/Behind"}
          content:
            text/csv: {}
            application/x-ndjson: {}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: exportByForm
      summary: An export for a browser, which can send its key only in a form.
      parameters:
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/match"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/sort"
        - $ref: "#/components/parameters/boost"
        - $ref: "#/components/parameters/ignore"
        - $ref: "#/components/parameters/fields"
        - {name: format, in: query, schema: {type: string, enum: [csv, jsonl], default: csv}}
      requestBody: {$ref: "#/components/requestBodies/FormKey"}
      responses:
        "200":
          description: The records.
          headers:
            X-Behind-Shards: {$ref: "#/components/headers/Behind"}
          content:
            text/csv: {}
            application/x-ndjson: {}
        default: {$ref: "#/components/responses/Error"}
  /v1/collections/{name}/records:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: putRecords
      summary: Adds or replaces many records, all or none.
      requestBody:
        description: One record on each line.
        content:
          application/x-ndjson: {}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        "202": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
  /v1/collections/{name}/records/{id}:
    parameters:
      - $ref: "#/components/parameters/name"
      - {name: id, in: path, required: true, description: "The record's key. Those of several columns have commas between them, and any comma inside one escaped.", schema: {type: string}}
    get:
      operationId: getRecord
      summary: One record, as the table has it.
      responses:
        "200":
          description: The record. A token gets it from the index, which may be behind.
          headers:
            X-Behind-Shards: {$ref: "#/components/headers/Behind"}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Record"}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putRecord
      summary: Adds a record, or replaces it whole.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/Record"}}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        "202": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteRecord
      summary: Deletes a record.
      responses:
        "200": {$ref: "#/components/responses/Written"}
        "202": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
  /v1/logs:
    get:
      operationId: listStreams
      summary: Each log stream with its days and sizes.
      parameters:
        - {name: sizes, in: query, description: "With false no day is read, and a stream has only its name and days.", schema: {type: boolean, default: true}}
      responses:
        "200":
          description: The streams, by name.
          content:
            application/json:
              schema:
                type: object
                required: [streams]
                properties:
                  streams: {type: array, items: {$ref: "#/components/schemas/Stream"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/logs/{stream}/search:
    parameters: [{$ref: "#/components/parameters/stream"}]
    get:
      operationId: searchLogs
      summary: A page of matching entries, with the exact total, counts by day and facets.
      parameters:
        - $ref: "#/components/parameters/log_q"
        - $ref: "#/components/parameters/regex"
        - $ref: "#/components/parameters/log_filter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - {name: sort, in: query, schema: {$ref: "#/components/schemas/LogSort"}}
        - {name: limit, in: query, schema: {$ref: "#/components/schemas/Limit"}}
        - {name: cursor, in: query, description: A reply's next_cursor., schema: {type: string}}
        - {name: facets, in: query, explode: false, schema: {$ref: "#/components/schemas/LogFacets"}}
        - {name: facet_limit, in: query, schema: {$ref: "#/components/schemas/Limit"}}
        - {name: count, in: query, description: "With false the reply comes once the page is full, without total, days and facets.", schema: {type: boolean, default: true}}
        - {name: highlight, in: query, schema: {type: boolean}}
        - {name: allow_partial, in: query, description: Accepts an answer without the days that cannot be read., schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/LogSearch"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: searchLogsByBody
      summary: The same search, with the parameters in a JSON body.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LogSearch"}
      responses:
        "200": {$ref: "#/components/responses/LogSearch"}
        default: {$ref: "#/components/responses/Error"}
  /v1/logs/{stream}/entries:
    parameters: [{$ref: "#/components/parameters/stream"}]
    post:
      operationId: pushEntries
      summary: Adds lines to a stream, which need not exist yet.
      parameters:
        - {name: source, in: query, description: "Where the lines are from, in at most 1024 bytes. By default the client's IP address.", schema: {type: string}}
        - {name: Idempotency-Key, in: header, description: The same lines with the same key are added only once., schema: {type: string}}
      requestBody:
        description: Plain lines or JSON Lines, which may be compressed with gzip or zstd. At most 32 MB, both as sent and unpacked. The Content-Type is ignored.
        content:
          text/plain: {}
          application/x-ndjson: {}
      responses:
        "200":
          description: The lines are durable and searchable.
          content:
            application/json:
              schema:
                type: object
                required: [entries, untimed, split]
                properties:
                  entries: {type: integer}
                  untimed: {type: integer, description: "The entries that have no time, and so got that of their arrival."}
                  split: {type: integer, description: "The lines and entries that were too long, and became several."}
        default: {$ref: "#/components/responses/Error"}
  /v1/logs/{stream}/entries/{id}:
    parameters:
      - $ref: "#/components/parameters/stream"
      - {name: id, in: path, required: true, description: A hit's id., schema: {type: string}}
    get:
      operationId: getEntry
      summary: One entry whole, and its neighbours in its source.
      parameters:
        - {name: context, in: query, description: The most neighbours on each side., schema: {type: integer, minimum: 0, maximum: 200, default: 20}}
      responses:
        "200":
          description: The entries, in the order of their source.
          content:
            application/json:
              schema:
                type: object
                required: [entry, before, after]
                properties:
                  entry: {$ref: "#/components/schemas/Entry"}
                  before: {type: array, items: {$ref: "#/components/schemas/Entry"}}
                  after: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/logs/{stream}/export:
    parameters: [{$ref: "#/components/parameters/stream"}]
    get:
      operationId: exportLogs
      summary: Every matching entry, streamed. The connection breaks if a day fails after the first megabyte.
      parameters:
        - $ref: "#/components/parameters/log_q"
        - $ref: "#/components/parameters/regex"
        - $ref: "#/components/parameters/log_filter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      responses:
        "200": {$ref: "#/components/responses/LogText"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: exportLogsByForm
      summary: An export for a browser, which can send its key only in a form.
      parameters:
        - $ref: "#/components/parameters/log_q"
        - $ref: "#/components/parameters/regex"
        - $ref: "#/components/parameters/log_filter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      requestBody: {$ref: "#/components/requestBodies/FormKey"}
      responses:
        "200": {$ref: "#/components/responses/LogText"}
        default: {$ref: "#/components/responses/Error"}
  /v1/logs/{stream}/downloads:
    parameters: [{$ref: "#/components/parameters/stream"}]
    post:
      operationId: startDownload
      summary: Starts an export in the background. The parameters are in the URL or in a JSON body.
      parameters:
        - $ref: "#/components/parameters/log_q"
        - $ref: "#/components/parameters/regex"
        - $ref: "#/components/parameters/log_filter"
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {q: {type: string}, regex: {type: string}, filter: {type: string}, from: {type: string}, to: {type: string}}
      responses:
        "202":
          description: The download has begun.
          headers:
            Location: {description: The download's path., required: true, schema: {type: string}}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Download"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/logs/{stream}/downloads/{id}:
    parameters: [{$ref: "#/components/parameters/stream"}, {$ref: "#/components/parameters/download"}]
    get:
      operationId: getDownload
      summary: A download's state and progress.
      responses:
        "200":
          description: The download.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Download"}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteDownload
      summary: Ends a download, or removes its file.
      responses:
        "200":
          description: The download is gone.
          content:
            application/json: {schema: {type: object, required: [deleted], properties: {deleted: {type: boolean}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/logs/{stream}/downloads/{id}/file:
    parameters: [{$ref: "#/components/parameters/stream"}, {$ref: "#/components/parameters/download"}]
    get:
      operationId: getDownloadFile
      summary: The file of a download that is done.
      responses:
        "200": {$ref: "#/components/responses/LogFile"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: getDownloadFileByForm
      summary: The same file for a browser, which can send its key only in a form.
      requestBody: {$ref: "#/components/requestBodies/FormKey"}
      responses:
        "200": {$ref: "#/components/responses/LogFile"}
        default: {$ref: "#/components/responses/Error"}
  /v1/cluster:
    get:
      operationId: cluster
      summary: The nodes, and each shard's state.
      responses:
        "200":
          description: The cluster as this node sees it.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Cluster"}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: This node's metrics, in the text format of Prometheus.
      responses:
        "200": {$ref: "#/components/responses/Text"}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: health
      security: []
      summary: Answers 200 while the process lives.
      responses:
        "200": {$ref: "#/components/responses/Text"}
  /readyz:
    get:
      operationId: ready
      security: []
      summary: Answers 200 once this node's shards are ready, and until then 503, with the reason for a key.
      responses:
        "200": {$ref: "#/components/responses/Text"}
        "503": {$ref: "#/components/responses/Text"}
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: >-
        BOLE_READ_KEY, BOLE_WRITE_KEY, or a JWT that is signed with the read key by HS256 and has the claims exp and
        collection, and optionally filter and fields. Writes need the write key, and a token reaches no logs. A node without keys needs none of them.
  parameters:
    name: {name: name, in: path, required: true, schema: {type: string, example: users}}
    q: {name: q, in: query, description: What a person types. Empty matches everything., schema: {type: string, example: java开发}}
    match: {name: match, in: query, schema: {$ref: "#/components/schemas/Match"}}
    filter: {name: filter, in: query, schema: {type: string, example: "city in ('北京','上海') and degree >= '本科'"}}
    sort: {name: sort, in: query, explode: false, description: "Steps such as _score:desc or degree:desc.", schema: {$ref: "#/components/schemas/Names"}}
    boost: {name: boost, in: query, description: "Each is a factor, a colon and a filter.", schema: {type: array, maxItems: 8, items: {type: string}}}
    ignore: {name: ignore, in: query, explode: false, description: Words that a vacancy is not ranked by., schema: {$ref: "#/components/schemas/Names"}}
    fields: {name: fields, in: query, explode: false, description: The fields that records carry beside the key., schema: {$ref: "#/components/schemas/Names"}}
    allow_partial: {name: allow_partial, in: query, description: Accepts an answer without the shards that have no live copy., schema: {type: boolean}}
    stream: {name: stream, in: path, required: true, schema: {type: string, example: app}}
    download: {name: id, in: path, required: true, description: A download's id., schema: {type: string}}
    log_q: {name: q, in: query, description: Terms that an entry must have as typed. Empty matches everything., schema: {type: string, example: error 连接超时}}
    regex: {name: regex, in: query, description: An RE2 expression that an entry must match., schema: {type: string}}
    log_filter: {name: filter, in: query, schema: {type: string, example: "status >= 500"}}
    from: {name: from, in: query, description: The first date or time., schema: {type: string, example: "2026-03-01"}}
    to: {name: to, in: query, description: The first date or time that is left out., schema: {type: string, example: "2026-03-02 09:30"}}
  requestBodies:
    FormKey:
      content:
        application/x-www-form-urlencoded:
          schema: {type: object, properties: {access_token: {type: string}}}
  headers:
    Behind:
      description: The shards that may lack recent changes, parted by commas. Absent if there are none.
      schema: {type: string}
  responses:
    Text:
      description: A line of text.
      content:
        text/plain: {schema: {type: string}}
    Error:
      description: The cause, and how to mend it. With 422 the code is `unanswerable`, for a search that OpenSearch cannot answer exactly.
      headers:
        Retry-After: {description: "With 429, the seconds to wait.", schema: {type: integer}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Failure"}
    Written:
      description: The write is committed. With 200 every search sees it; with 202 some shard has yet to read it.
      content:
        application/json:
          schema:
            type: object
            required: [added, updated, unchanged, deleted, searchable, missing_shards]
            properties:
              added: {type: integer}
              updated: {type: integer}
              unchanged: {type: integer}
              deleted: {type: integer}
              searchable: {type: boolean}
              missing_shards: {$ref: "#/components/schemas/MissingShards"}
              message: {type: string}
    Search:
      description: A page of matches.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Page"}
    LogSearch:
      description: A page of entries.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/LogPage"}
    LogText:
      description: The entries as they were stored, oldest first.
      content:
        text/plain: {}
    LogFile:
      description: The gzip of an export.
      content:
        application/gzip: {}
  schemas:
    Search:
      type: object
      additionalProperties: false
      properties:
        collection: {type: string, description: "Required in /v1/search, and refused elsewhere."}
        q: {type: string}
        match: {$ref: "#/components/schemas/Match"}
        filter: {type: string}
        sort: {$ref: "#/components/schemas/Names"}
        fields: {$ref: "#/components/schemas/Names"}
        allow_partial: {type: boolean}
        limit: {$ref: "#/components/schemas/Limit"}
        offset: {$ref: "#/components/schemas/Offset"}
        cursor: {type: string}
        facets: {$ref: "#/components/schemas/Names"}
        facet_limit: {$ref: "#/components/schemas/Limit"}
        crop: {$ref: "#/components/schemas/Crop"}
        highlight: {$ref: "#/components/schemas/Highlight"}
        boost: {$ref: "#/components/schemas/Names"}
        ignore: {$ref: "#/components/schemas/Names"}
        distinct: {type: string}
    Page:
      type: object
      required: [total, hits, facets, missing_shards, took_ms]
      properties:
        total: {type: integer}
        hits: {type: array, items: {$ref: "#/components/schemas/Hit"}}
        facets:
          type: object
          additionalProperties: {oneOf: [{$ref: "#/components/schemas/Counts"}, {$ref: "#/components/schemas/Spread"}]}
        next_cursor: {type: string, description: Absent on the last page.}
        corrected_q: {type: string, description: What was searched because q found nothing.}
        missing_shards: {$ref: "#/components/schemas/MissingShards"}
        behind_shards: {$ref: "#/components/schemas/BehindShards"}
        took_ms: {type: number}
        understood:
          type: array
          description: The terms that stand for a field's value, each with the filter that means the same.
          items: {type: object, required: [term, filter], properties: {term: {type: string}, filter: {type: string}}}
        excluded: {type: array, items: {type: string}, description: "The exclusions in q, as they were typed."}
        ranked_by: {type: array, items: {type: string}, description: "The words that a vacancy was ranked by, those that count most first."}
    Failure:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties: {code: {type: string}, message: {type: string}}
    Match: {type: string, enum: [all, any], default: all}
    Names: {type: array, items: {type: string}}
    Limit: {type: integer, minimum: 0, maximum: 1000, default: 20}
    Offset: {type: integer, minimum: 0, maximum: 10000, description: offset + limit is at most 10000.}
    MissingShards: {type: array, items: {type: integer}}
    BehindShards: {type: array, items: {type: integer}, description: The shards that may lack recent changes. Absent if there are none.}
    Crop: {type: integer, minimum: 0, description: Cuts each text in a record to this many characters.}
    Highlight:
      description: With true a text comes as its best passages, and with whole as one fragment.
      oneOf: [{type: boolean}, {type: string, enum: [whole]}]
    Counts:
      type: array
      items:
        type: object
        required: [value, count]
        properties: {value: {type: string}, count: {type: integer}}
    Point:
      description: A number, or a time in RFC 3339. Null where no match has one.
      nullable: true
    Spread:
      type: object
      description: The facet of a number or a time.
      required: [min, max, count, histogram]
      properties:
        min: {$ref: "#/components/schemas/Point"}
        max: {$ref: "#/components/schemas/Point"}
        count: {type: integer, description: The matches that have a value.}
        histogram:
          type: array
          items:
            type: object
            description: The values that are at least from and less than to.
            required: [from, to, count]
            properties:
              from: {$ref: "#/components/schemas/Point"}
              to: {$ref: "#/components/schemas/Point"}
              count: {type: integer}
    Record:
      type: object
      description: The key and the fields, by name. Tags, and the fields of a join that gives several rows, are arrays. An unknown enum value or text is "", and an unknown number or time null.
      additionalProperties: true
      example: {uid: 7, keywords: [Java开发, 后端], gender: 女, degree: 本科, city: 北京}
    Hit:
      type: object
      required: [id, score, record]
      properties:
        id:
          description: A whole number, a text, or for several columns an array of those.
          oneOf: [{type: integer, minimum: 0}, {type: string}, {type: array, items: {oneOf: [{type: integer}, {type: string}]}}]
        id_text: {type: string, description: "The key as a record's path has it. Absent only where every key is a number below 2^53."}
        group_size: {type: integer, description: "With distinct, the matches that have this hit's value."}
        score: {type: number}
        record: {$ref: "#/components/schemas/Record"}
        cropped: {type: array, items: {type: string}, description: The texts that crop has cut. Absent if there are none.}
        highlights:
          type: object
          description: By field, the tags, the value or the best passages that matched, each in pieces of its stored text.
          additionalProperties: {$ref: "#/components/schemas/Fragments"}
    Fragments:
      type: array
      items:
        type: array
        items:
          type: object
          required: [text]
          properties: {text: {type: string}, match: {type: boolean}}
    User:
      type: object
      required: [Id, Uid, Keywords, Degree, Gender, City]
      properties:
        Id: {type: integer, description: The SQL row's id.}
        Uid: {type: integer}
        Keywords: {type: string, description: "The tags, parted by |."}
        Degree: {type: string}
        Gender: {type: string}
        City: {type: string}
    Collection:
      type: object
      required: [name, key, fields, records, missing_shards]
      properties:
        name: {type: string}
        key: {type: string}
        key_columns: {type: array, items: {type: string}, description: Set if the key has several.}
        records: {type: integer, description: Leaves out those of missing_shards.}
        missing_shards: {$ref: "#/components/schemas/MissingShards"}
        behind_shards: {$ref: "#/components/schemas/BehindShards"}
        fields:
          type: array
          items:
            type: object
            required: [name, type]
            properties:
              name: {type: string}
              type: {type: string, enum: [key, text, tags, enum, number, time]}
              label: {type: string, description: The field's first header in the config.}
              weight: {type: number}
              time_zone: {type: string}
              unit: {type: string}
              format: {type: string, enum: [html]}
              rows: {type: string, description: "Set for a list, to the join whose rows it has. The lists of one join line up, except for tags."}
              search: {type: boolean, description: "False for a field that q leaves out, and otherwise absent."}
              order: {type: array, items: {type: string}, description: "The values that can be compared, least first."}
    Stream:
      type: object
      required: [name, first_day, last_day]
      properties:
        name: {type: string}
        entries: {type: integer}
        bytes: {type: integer, description: The size of the raw text.}
        stored_bytes: {type: integer, description: The size of the compressed text and its index.}
        first_day: {type: string}
        last_day: {type: string}
        missing_days: {$ref: "#/components/schemas/MissingDays"}
    LogSort: {type: string, enum: ["time:desc", "time:asc"], default: "time:desc"}
    LogFacets: {type: array, maxItems: 32, items: {type: string}}
    LogSearch:
      type: object
      additionalProperties: false
      properties:
        q: {type: string}
        regex: {type: string}
        filter: {type: string}
        from: {type: string}
        to: {type: string}
        sort: {$ref: "#/components/schemas/LogSort"}
        limit: {$ref: "#/components/schemas/Limit"}
        cursor: {type: string}
        facets: {$ref: "#/components/schemas/LogFacets"}
        facet_limit: {$ref: "#/components/schemas/Limit"}
        count: {type: boolean, default: true}
        highlight: {type: boolean}
        allow_partial: {type: boolean}
    LogPage:
      type: object
      description: With count=false it has no total, days or facets.
      required: [hits, missing_days, took_ms]
      properties:
        total: {type: integer}
        hits: {type: array, items: {$ref: "#/components/schemas/Entry"}}
        days:
          type: array
          items: {type: object, required: [day, count], properties: {day: {type: string}, count: {type: integer}}}
        missing_days: {$ref: "#/components/schemas/MissingDays"}
        facets: {type: object, additionalProperties: {$ref: "#/components/schemas/Counts"}}
        next_cursor: {type: string, description: Absent on the last page.}
        took_ms: {type: number}
    MissingDays:
      type: array
      description: The days that cannot be read, and that every count leaves out.
      items: {type: object, required: [day, error], properties: {day: {type: string}, error: {type: string}}}
    Entry:
      type: object
      required: [id, time, source, text, fields]
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        source: {type: string}
        text: {type: string, description: "Without the last line's end, and with U+FFFD for what is not UTF-8."}
        truncated: {type: boolean, description: "True where a text of more than 16 KB is cut, and otherwise absent."}
        fields: {type: object, additionalProperties: true}
        highlights:
          type: object
          description: Under text, one fragment whose pieces make up the whole text.
          additionalProperties: {$ref: "#/components/schemas/Fragments"}
    Download:
      type: object
      required: [id, state, days, days_done, entries, file_bytes, updated]
      properties:
        id: {type: string}
        state: {type: string, enum: [running, done, failed]}
        error: {type: string, description: Why it failed.}
        days: {type: integer}
        days_done: {type: integer}
        entries: {type: integer}
        file_bytes: {type: integer}
        updated: {type: string, format: date-time, description: When its node last reported on it.}
    Cluster:
      type: object
      required: [node, replicas, nodes, shards]
      properties:
        node: {type: integer, description: The node that answers.}
        replicas: {type: integer, description: How many nodes hold each shard.}
        nodes:
          type: array
          items:
            type: object
            required: [node, address, up]
            properties:
              node: {type: integer}
              address: {type: string}
              up: {type: boolean}
              config: {type: string, description: A digest of the config that the node serves.}
              config_error: {type: string, description: Why it has not taken the config that it last read.}
        shards:
          type: array
          items:
            type: object
            required: [collection, generation, shard, of, node, state, records, skipped_rows, lag_ms]
            properties:
              collection: {type: string}
              generation: {type: string, description: A digest of the collection's definition. There are two while the index for a new config is built.}
              shard: {type: integer}
              of: {type: integer, description: The number of shards.}
              node: {type: integer}
              state: {type: string, enum: [ready, behind, loading, down]}
              records: {type: integer}
              skipped_rows: {type: integer}
              following: {type: string, enum: [binlog, change_table, comparison]}
              lag_ms: {type: integer}
              detail: {type: string}
