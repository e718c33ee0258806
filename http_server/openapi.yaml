openapi: 3.0.3
info:
  title: Bole
  description: Search over an SQL table. Every node answers every route.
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
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, properties: {access_token: {type: string}}}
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
        collection, and optionally filter and fields. Writes need the write key. A node without keys needs none of them.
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
      description: The cause, and how to mend it.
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
          additionalProperties:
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
